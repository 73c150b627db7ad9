"""`ktune tune --slurm` against a real Slurm. `./dev test-slurm` runs these."""

import json
import signal
import tempfile
from pathlib import Path

import pytest
from cluster import one_node_slurm, output_of, wait_until
from command_line import write_twice

TUNE = ("tune", "twice.toml", "--json", "--slurm", "3", "--")


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with tempfile.TemporaryDirectory() as folder, one_node_slurm(Path(folder)):
        yield


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    """Its name means something to a shell and to sbatch."""
    folder = tmp_path / "it's 100%a"
    folder.mkdir()
    monkeypatch.chdir(folder)
    write_twice(dummies=6)


def finish(process, status):
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    return json.loads(out)


def test_three_shards_try_each_config_once_and_the_winner_of_the_race_is_served(user):
    result = finish(user.start(*TUNE, "--time=10"), 0)
    assert (result["new_trials"], result["counts"]["ok"]) == (12, 6)
    shown = user.json("show", "twice")
    tried = sorted((t["config"]["tpb"], t["config"]["dummy"]) for t in shown["trials"])
    assert tried == [(tpb, dummy) for tpb in (4, 8) for dummy in range(6)]
    assert shown["race"]["date_us"] > max(t["date_us"] for t in shown["trials"])
    answer = user.json("get", "twice")
    assert (answer["source"], answer["config"]) == ("tuned", result["config"])
    assert list(Path().glob("ktune-slurm-*")) == []


def test_a_failed_shard_is_reported_and_runs_again_alone(user):
    held = user.start(*TUNE, "--hold")
    wait_until("the array is queued", lambda: output_of("squeue", "-h"))
    array = output_of("squeue", "-h", "-o", "%F")
    output_of("scancel", f"{array}_2")
    output_of("scontrol", "release", array)
    message = finish(held, 1)["error"]["message"]
    assert [f"shard {part}/3" in message for part in (1, 2, 3)] == [False, True, False]
    assert 0 < len(user.json("show", "twice")["trials"]) < 12

    held = user.start(*TUNE, "--hold")
    for job, tasks in (("ktune-shard", "2"), ("ktune-race", "N/A")):
        queued = ["squeue", "-h", "-r", "--name", job, "-o"]
        wait_until(f"{job} is queued", lambda queued=queued: output_of(*queued, "%K"))
        assert output_of(*queued, "%K") == tasks
        output_of("scontrol", "release", output_of(*queued, "%F"))
    assert finish(held, 0)["new_trials"] == 12


def test_ctrl_c_cancels_the_array(user):
    held = user.start(*TUNE, "--hold")
    assert "submitted" in held.stderr.readline()
    held.send_signal(signal.SIGINT)
    assert finish(held, 1)["error"]["data"]["kind"] == "cancelled"
    assert output_of("squeue", "-h") == ""


def test_an_option_that_slurm_refuses_is_reported_in_its_words(user):
    assert "invalid partition" in finish(user.start(*TUNE, "-p", "none"), 1)["error"]["message"]
