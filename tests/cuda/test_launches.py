"""Trials and clients on the fake driver."""

import sys
from pathlib import Path

import pytest
from command_line import built_for_tests
from launch_cases import *  # noqa: F403
from launch_cases import HERE, SCALE, copy_scale, run_client, run_python_client


def test_the_python_client_agrees_with_numpy(owner, tuned):
    run_python_client(owner, tuned, "fake")


def test_both_clients_get_the_winner_from_the_snapshot(owner, tuned):
    owner.run("stop")
    told = run_client(owner, built_for_tests() / "cuda_client")
    assert told["current device"] == told["source"] == "tuned"
    run_python_client(owner, tuned, "fake")


def test_both_clients_run_from_a_bundle_and_start_no_process(owner, tuned, new_user, fake_card):
    owner.run("export", SCALE, "--format", "bundle", "-o", "app.ktune")
    customer, built = new_user(**fake_card), built_for_tests()
    for program in ([built / "cuda_client"], [sys.executable, "-B", HERE / "client.py", "fake"]):
        told = run_client(customer, built / "alone", *program, "app.ktune")
        assert (told["source"], told["halved"]) == ("tuned", "nearest")


def test_short_kernels_are_timed_many_to_a_graph(tuned):
    # The fake's clock gives 157 blocks 2.57 us, and adds 5 us to each launch or graph.
    assert tuned["config"]["vpt"] == 2
    assert tuned["time_us"] == pytest.approx(2.57, abs=5 / 32 + 0.001)


def test_show_lists_registers_spills_and_shared_memory(owner, tuned):
    lines = [line.split() for line in owner.text("show", SCALE).splitlines()]
    head = lines.index(["rank", "time", "registers", "spills", "shared", "Config"])
    assert lines[head + 1][3:8] == ["24", "8", "B", "58.6", "KiB"]


def test_a_sticky_error_costs_its_worker_and_builders_hold_no_context(new_user, fake_card):
    """The error is injected, and no kernel faults. `spare` makes enough programs for builders."""
    log = Path("contexts").absolute()
    spec = copy_scale(
        tpb="[64]",
        fault="[0, 1]\nspare = [0, 1, 2]",
        constraints='["fault == 0 or (vpt == 1 and spare == 0)"]',
    )
    with open("scale.cu", "a") as source:
        source.write("static_assert(spare < 3);\n")
    user = new_user(**fake_card, FAKE_CUDA_FAULT="700:<float, 1, 1>", FAKE_CUDA_LOG=str(log))
    with (user.home / "ktuned.toml").open("a") as settings:
        settings.write("builders = 2\n")
    result = user.json("tune", spec, "n=100", "--strategy", "exhaustive")
    [crashed] = [it for it in user.json("show", spec, "n=100")["trials"] if it["status"] != "ok"]
    assert (crashed["status"], result["counts"]["ok"]) == ("crashed", 6)
    assert crashed["evidence"].endswith("failed: CUDA_ERROR_ILLEGAL_ADDRESS (700)")
    # The first worker, one that tries the crash again lest another Config caused it, and the last.
    assert len(log.read_text().split()) == 3


def test_a_miss_is_tuned_in_the_background(new_user, fake_card):
    user = new_user(**fake_card)
    (user.home / "ktuned.toml").write_text("idle_load = 1\n")
    spec = copy_scale(tpb="[64]", fault="[0]")
    user.run("plan", spec)
    assert user.json("get", spec, "n=100")["source"] == "default"
    [job] = user.json("jobs")["jobs"]
    user.run("watch", job["job"])
    assert user.json("get", spec, "n=100")["source"] == "tuned"
