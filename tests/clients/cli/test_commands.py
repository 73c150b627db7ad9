"""What the commands print and do."""

import contextlib
import json
import os
import pty
import re
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from command_line import write_twice


@pytest.fixture(scope="module")
def tuned(new_module_user, tmp_path_factory):
    user = new_module_user()
    user.result = user.json("tune", write_twice(tmp_path_factory.mktemp("spec")), "n=2^10")
    return user


def configs(trials):
    return sorted((each["config"]["tpb"], each["config"]["dummy"]) for each in trials)


def test_the_winner_outlives_the_daemon_and_serves_other_sizes(tuned):
    assert (tuned.result["counts"]["ok"], tuned.result["counts"]["wrong"]) == (3, 3)
    tuned.run("stop")
    assert tuned.json("status")["running"] is False
    for size, source in [("1_024", "tuned"), ("1.024e3", "tuned"), ("4e3", "nearest")]:
        answer = tuned.json("get", "twice", f"n={size}")
        assert (answer["source"], answer["config"]) == (source, tuned.result["config"])
    assert tuned.json("get", "twice", "dtype=other")["source"] == "default"


def test_show_draws_a_cell_for_each_pair_and_marks_the_failed_ones(tuned):
    text = tuned.text("show", "twice", "--rows", "tpb")
    rows = {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words}
    assert (rows["tpb"], rows["4"]) == (["0", "1", "2"], ["W", "W", "W"])
    assert len(rows["8"]) == 3 and "best" in rows["8"]
    assert "\x1b" not in text


def test_get_prints_a_config_for_a_compiler_and_for_a_shell(tuned):
    dummy = tuned.result["config"]["dummy"]
    assert tuned.text("get", "twice", "--format", "defines") == f"-D dummy={dummy} -D tpb=8\n"
    assert tuned.text("get", "twice", "--format", "env") == f"dummy={dummy}\ntpb=8\n"


def test_a_value_stays_text_in_a_shell(user):
    spec = write_twice()
    value = "it's $(echo x) `echo y`"
    note = f'[params]\nnote = {{ values = ["{value}"], define = false }}'
    spec.write_text(spec.read_text().replace("[params]", note))
    script = user.text("get", spec, "--format", "env") + 'printf %s "$note"'
    assert subprocess.check_output(["sh", "-c", script], text=True) == value


def test_a_pin_is_served_until_it_is_forgotten(tuned):
    tuned.run("pin", "twice", "n=300", "--set", "dummy=2")
    answer = tuned.json("get", "twice", "n=300")
    assert (answer["source"], answer["config"]) == ("pinned", {"tpb": 8, "dummy": 2})
    assert re.search(r"twice +dtype=float n=300 +pinned", tuned.text("list"))
    assert tuned.text("forget", "twice", "--pins") == "Forgot 0 Trials, 0 Answers and 1 pin.\n"
    assert tuned.json("get", "twice", "n=300")["source"] == "nearest"


def test_tune_carries_on_and_retune_measures_afresh(user):
    out, err = user.run("tune", write_twice(), "--budget", "2")
    assert "2 Trials in a Space of 6" in out and "Job 1: " in err and "\r" not in err
    job = user.json("tune", "twice", "--detach")["job"]
    assert user.json("watch", job)["new_trials"] == 4
    assert [each["new_trials"] for each in user.json("retune")["jobs"]] == [6]
    assert [each["state"] for each in user.json("jobs")["jobs"]] == ["done"] * 3
    assert user.json("forget", "twice")["trials"] == 6
    assert user.json("get", "twice")["source"] == "default"


def test_a_terminal_gets_a_bar_and_ctrl_c_keeps_the_trials(user):
    screen, terminal = pty.openpty()
    words = ["tune", write_twice(dummies=50_000), "--strategy", "exhaustive"]
    process = user.start(*words, stderr=terminal)
    os.close(terminal)
    shown = b""
    while not re.search(r"\r[█░]{20} [\d,]+/100,000 Trials.*best", shown.decode(errors="ignore")):
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert (process.communicate()[0], process.returncode) == ("", 1)
    assert b"cancelled" in shown
    (job,) = user.json("jobs")["jobs"]
    assert job["state"] == "cancelled"
    assert len(user.json("show", "twice")["trials"]) == job["trials"] > 0


def test_cancel_ends_one_job_or_all(user):
    words = ["tune", write_twice(dummies=50_000), "--strategy", "exhaustive", "--detach"]
    jobs = [user.json(*words, f"n={n}")["job"] for n in (8, 16, 32)]
    assert user.json("cancel", jobs[1])["state"] == "cancelled"
    assert [each["job"] for each in user.json("cancel", "--all")["jobs"]] == [jobs[0], jobs[2]]
    assert [each["state"] for each in user.json("jobs")["jobs"]] == ["cancelled"] * 3


def test_shards_try_each_config_once_and_leave_no_home(user, tmp_path):
    spec = write_twice(dummies=6)
    (tmp_path / "homes").mkdir()
    tried = []
    for part in (1, 2):
        words = ["tune", spec, "--shard", f"{part}/2", "--export", f"{part}.json"]
        user.run(*words, variables={"TMPDIR": str(tmp_path / "homes")})
        tried.append(user.json("import", f"{part}.json")["trials"])
    assert sum(tried) == 12 and min(tried) > 0
    assert list((tmp_path / "homes").iterdir()) == []
    assert configs(user.json("show", "twice")["trials"]) == [
        (t, d) for t in (4, 8) for d in range(6)
    ]
    assert user.json("get", "twice")["source"] == "tuned"
    assert user.json("tune", "twice", "--budget", "0")["new_trials"] == 0


def test_twenty_commands_start_one_daemon(user):
    racing = [user.start("kernels") for _ in range(20)]
    assert [(each.communicate()[1], each.returncode) for each in racing] == [("", 0)] * 20
    assert (user.home / "ktuned.log").read_text().count(" serves ") == 1


def test_a_command_says_when_its_environment_shows_other_devices(tuned):
    assert tuned.run("devices")[1] == ""
    warning = tuned.run("devices", variables={"CUDA_VISIBLE_DEVICES": "7"})[1]
    assert 'CUDA_VISIBLE_DEVICES is "7" here' in warning


def test_doctor_finds_a_broken_icd_file_and_a_driver_that_has_none(tuned, new_user):
    assert tuned.text("doctor").endswith("ktune is ready to tune.\n")
    Path("gone.icd").write_text("libgone.so\n")
    text, _ = new_user(OCL_ICD_VENDORS=str(Path.cwd())).run("doctor", status=1)
    assert "gone.icd names a driver that does not load" in text
    assert "echo libpocl.so.2 | sudo tee" in text


def test_each_command_has_help_with_an_example_and_is_in_the_man_page(user):
    names = re.findall(r"^  (\w+) ", user.text("--help"), re.MULTILINE)
    assert {"tune", "get", "import", "doctor"} < set(names)
    page = user.text("help", "--format", "man")
    for name in names:
        assert f"  ktune {name}" in user.text(name, "--help").split("xample")[-1]
        assert f"ktune {name}" in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ret", ["retune"]),
        ("tune red", ["reduce"]),
        ("tune tw", ["twice.toml"]),
        ("tune reduce --bud", ["--budget"]),
        ("export --format k", ["ktune", "kernel-tuner"]),
    ],
)
def test_bash_completes_commands_kernels_options_and_choices(user, typed, offered):
    write_twice()
    script = user.text("help", "--format", "bash")
    script += f"COMP_WORDS=(ktune {typed}); COMP_CWORD={len(typed.split())}\n"
    script += '_ktune; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered


def test_an_entrant_joins_the_race_however_slow_its_trial_was(user):
    spec = write_twice(dummies=12)
    user.run("tune", spec, "--strategy", "exhaustive", "--budget", 99)
    raced = [entry["config"] for entry in user.json("show", spec)["race"]["entries"]]
    configs = [{"tpb": 8, "dummy": dummy} for dummy in range(12)]
    left_out = [config for config in configs if config not in raced]
    Path("entrants.json").write_text(json.dumps([*left_out, {"tpb": 4, "dummy": 0}]))
    user.run("tune", spec, "--budget", 0, "--entrants", "entrants.json")
    raced = [entry["config"] for entry in user.json("show", spec)["race"]["entries"]]
    assert left_out
    assert all(config in raced for config in left_out)
    assert {"tpb": 4, "dummy": 0} not in raced
    Path("entrants.json").write_text("[1]")
    assert "a list of 1000 Configs" in user.refusal("tune", spec, "--entrants", "entrants.json")


def test_bench_tunes_the_second_of_two_identical_devices_when_asked(new_user):
    user = new_user(POCL_DEVICES="pthread pthread", POCL_MEMORY_LIMIT="1")
    last = len(user.json("devices")["devices"]) - 1
    text = user.text("bench", "spmv_ccsr", "m=5", "dtype=float", "--budget", 1, "--device", last)
    assert re.search(r"^spmv_ccsr m=5  ", text, re.MULTILINE)
    (path,) = user.home.glob("*.db")
    with contextlib.closing(sqlite3.connect(path)) as database:
        records = database.execute("SELECT content FROM jobs").fetchall()
    assert [json.loads(record)["order"]["twin"] for (record,) in records] == [1, 1]
