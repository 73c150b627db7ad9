"""A home that is deleted, full or damaged."""

import contextlib
import json
import os
import resource
import shutil
import signal
import sqlite3

import pytest
from machine import Connection, has_ended, wait_until


def snapshot_configs(user):
    with contextlib.suppress(FileNotFoundError):
        lines = (user.home / "snapshot.jsonl").read_text().splitlines()
        return [json.loads(line)["answer"]["config"] for line in lines[1:]]
    return None


@pytest.mark.parametrize("lost", ["", "ktune.db", "ktuned.sock"])
def test_a_daemon_ends_when_its_files_go(user, lost):
    daemon = Connection(user)
    daemon.study([5, 3])
    (user.home / lost).unlink() if lost else shutil.rmtree(user.home)
    wait_until(lambda: has_ended(daemon.pid))
    if lost:
        assert f"{lost} was deleted" in (user.home / "ktuned.log").read_text()
    else:
        assert not user.home.exists()
    if lost == "ktuned.sock":
        assert user.json("get", "sweep")["config"] == {"width": 1}


@pytest.mark.parametrize("terminated", [False, True])
def test_a_daemon_leaves_the_socket_of_its_successor_alone(user, terminated):
    old = Connection(user)
    old.call("devices")
    os.kill(old.pid, signal.SIGSTOP)
    try:
        if terminated:
            os.kill(old.pid, signal.SIGTERM)
        user.home.rename(user.home.with_name("moved"))
        new = Connection(user)
    finally:
        os.kill(old.pid, signal.SIGCONT)
    wait_until(lambda: has_ended(old.pid))
    assert Connection(user).pid == new.pid


@pytest.mark.parametrize("stopped", [False, True])
def test_a_snapshot_that_cannot_be_replaced_goes_and_is_written_later(user, stopped):
    daemon = Connection(user)
    daemon.study([5, 3])
    assert snapshot_configs(user) == [{"width": 1}]
    obstacle = user.home / "snapshot.jsonl.partial"
    obstacle.mkdir()
    daemon.study([5, None], fresh=True)
    assert snapshot_configs(user) is None
    obstacle.rmdir()
    user.run("stop") if stopped else wait_until(lambda: snapshot_configs(user))
    assert snapshot_configs(user) == [{"width": 0}]


def test_a_daemon_starts_and_serves_where_no_file_can_grow(user):
    Connection(user).study([5, 3])
    user.run("stop")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert user.json("get", "sweep", preexec_fn=no_room)["config"] == {"width": 1}
    assert snapshot_configs(user) == [{"width": 1}]
    assert "is the disk full?" in user.refusal("pin", "sweep", "width=0", status=1)
    findings = user.json("doctor", status=1)["findings"]
    problems = " ".join(each["text"] for each in findings if each["level"] == "problem")
    assert f"cannot write in {user.home}: File too large" in problems
    assert f"cannot write in {user.home / 'cache'}: File too large" in problems


@pytest.mark.parametrize("table", ["trials", "races"])
def test_damaged_text_in_the_database_is_named_and_can_be_forgotten(user, table):
    daemon = Connection(user)
    daemon.study([5, 3])
    daemon.study([2, 3], name="sound")
    user.run("stop")
    with contextlib.closing(sqlite3.connect(user.home / "ktune.db")) as database, database:
        database.execute(f"""UPDATE {table} SET config = '{{"wid' WHERE config LIKE '%:1}}'""")
        database.execute(
            "DELETE FROM trials WHERE config = '{\"wid' "
            "AND problem IN (SELECT id FROM problems WHERE kernel = 'sound')"
        )
    assert "the database is damaged" in user.refusal("show", "sweep", status=1)
    assert user.json("get", "sound")["config"] == {"width": 0}
    assert 'results of "sweep"' in user.run("doctor", status=1)[0]
    user.run("forget", "sweep")
    user.run("doctor")
