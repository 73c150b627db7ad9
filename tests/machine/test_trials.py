"""The machine's faults are never stored as a Config's."""

import contextlib
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from command_line import write_twice
from machine import Connection, wait_until

SPEC = """
name = "fill"
source = "fill.cl"
[problem]
n = 64
[params]
v = [0, 1]
[buffers]
y = { role = "out", type = "int", size = "n" }
[[launch]]
kernel = "fill"
args = ["y"]
global = ["n"]
local = [1]
"""
FILL = "kernel void fill(global int* y) { y[get_global_id(0)] = get_global_id(0) + 0 * v; }"


def write_fill(source=FILL, spec=SPEC):
    Path("fill.cl").write_text(source)
    Path("fill.toml").write_text(spec)


def statuses(user, *subject):
    return [trial["status"] for trial in user.json("show", *subject)["trials"]]


def workers_of(daemon):
    children = []
    for thread in Path(f"/proc/{daemon.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            children += map(int, (thread / "children").read_text().split())
    return children


def kill_workers(daemon):
    workers = workers_of(daemon)
    for worker in workers:
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)
    return workers


@pytest.mark.parametrize("named_by_user", [False, True])
def test_a_damaged_cache_condemns_no_config(new_user, tmp_path, named_by_user):
    user = new_user(**({"POCL_CACHE_DIR": str(tmp_path / "pocl")} if named_by_user else {}))
    cache = tmp_path / "pocl" if named_by_user else user.home / "cache"
    write_fill(spec=SPEC.replace("[problem]\nn = 64", "").replace('"n"', "64"))
    user.run("tune", "fill.toml")
    user.run("stop")
    built = [file for file in cache.rglob("*") if file.is_file() and file.stat().st_size > 100]
    assert built
    for file in built:
        os.truncate(file, 100)
    user.run("retune", "fill")
    assert statuses(user, "fill") == ["ok", "ok"]
    assert not list(user.home.glob("cache/spare-*"))


def test_a_cache_that_cannot_be_written_fails_the_job_and_stores_nothing(user):
    write_fill()
    user.run("tune", "fill.toml", "--budget", 1)
    cache = user.home / "cache"
    shutil.rmtree(cache)
    cache.touch()
    assert f"cannot write in {cache}" in user.run("tune", "fill", status=1)[1]
    assert statuses(user, "fill") == ["ok"]
    cache.unlink()
    assert user.json("tune", "fill")["counts"]["ok"] == 2


def test_a_build_that_found_no_space_is_made_again(user):
    (user.home / "ktuned.toml").write_text("tune_on_miss = false\nworker_idle_s = 600")
    write_fill()
    daemon = Connection(user)
    user.run("tune", "fill.toml", "--budget", 1)
    for worker in wait_until(lambda: workers_of(daemon)):
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, 0))
    user.start("tune", "fill").communicate()
    assert set(statuses(user, "fill")) == {"ok"}


def test_a_killed_worker_is_replaced_until_the_kills_are_no_chance(user):
    write_twice(dummies=1)
    daemon = Connection(user)
    job = user.json("tune", "twice.toml", "--detach")["job"]
    wait_until(lambda: daemon.call("jobs")["jobs"][-1]["phase"] == "preparing")
    wait_until(lambda: kill_workers(daemon))
    assert daemon.call("watch", job=job)["counts"]["crashed"] == 0

    write_fill()
    job = user.json("tune", "fill.toml", "--detach")["job"]
    wait_until(lambda: [kill_workers(daemon)] and "error" in daemon.call("jobs")["jobs"][-1])
    assert (
        "the worker was killed 3 times" in daemon.reply("watch", {"job": job})["error"]["message"]
    )
    assert statuses(user, "fill") == []


@pytest.mark.parametrize(
    ("table", "culprit"),
    [
        (None, 'the default Config (v=0), with the kernel "fill"'),
        ("reference", 'the [[reference]], with the kernel "far"'),
    ],
)
def test_a_crash_ahead_of_the_trials_names_what_was_running(user, table, culprit):
    far = "kernel void %s(global int* y) { y[get_global_id(0) << 40] = 1; }"
    if table:
        launch = f'[[{table}]]\nkernel = "far"\nargs = ["y"]\nglobal = ["n"]\nlocal = [1]\n'
        write_fill(FILL + far % "far", SPEC + launch)
    else:
        write_fill(far % "fill")
    message = user.run("tune", "fill.toml", status=1)[1]
    assert f"fill: {culprit}, failed: the worker died of signal" in message
    assert "A buffer is probably too short" in message
    assert "set-up" not in message
    assert ("reference" in message) == bool(table)


def test_a_build_has_the_limit_of_the_settings_or_of_the_job(user):
    (user.home / "ktuned.toml").write_text("tune_on_miss = false\nbuild_timeout_s = 0.001")
    write_fill()
    message = user.run("tune", "fill.toml", status=1)[1]
    assert "no end after 0.001 s while building" in message
    assert "--build-timeout" in message
    assert "after 0.002 s" in user.run("tune", "fill", "--build-timeout", "2ms", status=1)[1]
    assert user.json("tune", "fill", "--build-timeout", "5m", "--budget", 1)["counts"]["ok"] == 1
