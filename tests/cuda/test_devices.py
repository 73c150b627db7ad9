"""CUDA's rows beside OpenCL's, and a machine that lacks the driver or NVRTC."""

import json
import sys
from pathlib import Path

import pytest
from command_line import built_for_tests, write_twice
from launch_cases import SCALE, copy_scale

NO_DEVICE = "the Spec is in CUDA, and no CUDA device was found"


def cuda_findings(user):
    findings = user.json("doctor")["findings"]
    return [it for it in findings if "NVRTC" in it["text"] and not it["text"].startswith("device")]


@pytest.fixture
def one_card(new_user, fake_card):
    """A user for whom PoCL is the OpenCL row of the fake card."""
    layer = str(built_for_tests() / "libmock_driver.so")
    return new_user(**fake_card, OPENCL_LAYERS=layer, MOCK_NAME="NVIDIA Fake 9000", MOCK_BUS="59")


def test_without_the_driver_cuda_specs_are_refused_and_ktune_is_ready(new_user):
    # Where there is a real driver, this hides its cards.
    user = new_user(CUDA_VISIBLE_DEVICES="")
    [finding] = cuda_findings(user)
    assert finding["level"] == "note"
    assert "NVIDIA's driver cannot be used" in finding["text"]
    for command in ("tune", "plan"):
        assert user.refusal(command, SCALE, status=1).startswith(NO_DEVICE)


@pytest.mark.parametrize(
    ("variables", "cause", "wheel"),
    [
        (
            {"KTUNE_NVRTC": "/usr/share"},
            "no NVRTC 12 or 13 was found at KTUNE_NVRTC=/usr/share",
            "",
        ),
        ({"FAKE_CUDA_VERSION": "12080"}, "NVRTC 13.0 needs a newer driver", "-cu12"),
        ({"FAKE_CUDA_ARCH": "70"}, "NVRTC 13.0 does not build for sm_70", "-cu12"),
    ],
)
def test_doctor_says_which_nvrtc_is_missing(new_user, fake_card, variables, cause, wheel):
    user = new_user(**{**fake_card, **variables})
    [finding] = cuda_findings(user)
    assert cause in finding["text"]
    assert f"pip install nvidia-cuda-nvrtc{wheel} " in finding["fix"]
    assert user.refusal("tune", SCALE, status=1).startswith(NO_DEVICE)


def test_nvrtc_is_found_in_the_wheels_of_an_active_environment(new_user, fake_card):
    variables = {"KTUNE_NVRTC": "", "CUDA_HOME": "", "CUDA_PATH": "", "VIRTUAL_ENV": sys.prefix}
    [finding] = cuda_findings(new_user(**{**fake_card, **variables}))
    assert finding["level"] == "ok"
    assert finding["text"].startswith(f"NVRTC 13.0 is {Path(sys.prefix).resolve()}/")


def test_a_spec_gets_the_row_of_its_language(one_card):
    opencl, cuda = one_card.json("devices")["devices"]
    assert (opencl["default"], cuda["default"]) == (True, False)
    assert (cuda["platform"], cuda["driver"]) == ("CUDA", "CUDA 13.0, NVRTC 13.0")
    for command in ("plan", "show"):
        for words in ([], ["--device", "fake"]):
            assert one_card.json(command, SCALE, *words)["device"]["platform"] == "CUDA"
            assert (
                one_card.json(command, "axpy", *words)["device"]["platform"] == opencl["platform"]
            )
    assert "the Spec is in CUDA, and NVIDIA Fake 9000 is a device of OpenCL" in one_card.refusal(
        "tune", SCALE, "--device", "0"
    )

    # A released client matches names among `devices`, and would refuse one that is there twice.
    head = json.loads((one_card.home / "snapshot.jsonl").read_text().splitlines()[0])
    assert (head["devices"], head["cuda_devices"]) == ([opencl], [cuda])


def test_one_card_runs_one_job_at_a_time(one_card):
    spec = write_twice()
    Path("twice.cl").write_text(
        "kernel void twice(volatile global float* y, global float* x) { for (;;) y[0] = tpb; }"
    )
    endless = one_card.json("tune", spec, "--detach")["job"]
    waiting = one_card.json("tune", copy_scale(tpb="[64]", fault="[0]"), "n=100", "--detach")["job"]
    # A Job on another queue would have started by the time that this has built and run the same.
    one_card.run("run", "scale.toml", "n=100")
    states = {job["job"]: job["state"] for job in one_card.json("jobs")["jobs"]}
    assert states == {endless: "running", waiting: "queued"}
    one_card.run("cancel", endless)
    one_card.run("watch", waiting)


def test_another_driver_makes_a_winner_stale(new_user, fake_card):
    user = new_user(**fake_card)
    spec = copy_scale(tpb="[64]", fault="[0]", vpt="[1]", n="100")
    user.run("tune", spec)
    assert "-D tpb=64" in user.text("get", spec, "--format", "defines")
    assert "NVIDIA Fake 9000" in user.text("export", "--format", "header")
    user.run("stop")
    user.environment["FAKE_CUDA_VERSION"] = "13010"
    assert user.json("get", spec)["source"] == "stale"
