"""A Study's winner comes from its stored Trials, whoever leaves last and however."""

import os
import signal

from connection import Connection
from ways import open_study, run_study, served, tell_all


def start_with_one_trial(user, time_us):
    first = Connection(user)
    study = open_study(first)
    asked = first.call("study.ask", study=study)
    first.call("study.tell", study=study, trial=asked["trial"], time_us=time_us)
    return first, study


def test_the_client_that_leaves_last_does_not_decide(user):
    first, study = start_with_one_trial(user, 90)
    run_study(Connection(user), {0: 90, 1: 40, 2: 7})
    assert first.call("study.close", study=study)["config"] == {"way": 2}


def test_nor_does_it_bring_back_what_another_has_rejected(user):
    first, _ = start_with_one_trial(user, 3)
    run_study(Connection(user), {0: None, 1: 40, 2: 7}, fresh=True)
    first.close()
    user.run("stop")
    assert served(user, "study", "n=1") == ("tuned", 2)


def test_each_problem_keeps_the_values_that_it_was_opened_with(user):
    connection = Connection(user)
    run_study(connection, {64: 9, 256: 4}, n=10**6)
    run_study(connection, {8: 9, 16: 4}, n=20)
    for _ in ("this daemon", "the next"):
        assert [served(user, "study", f"n={n}") for n in (10**6, 20)] == [
            ("tuned", 256),
            ("tuned", 16),
        ]
        user.run("stop")


def test_nearest_is_one_of_the_candidates(user):
    connection = Connection(user)
    listed = {"any_size": True, "columns": ["way", "tile"]}
    run_study(connection, {1: 9, 2: 4}, n=100, candidates=[[1, 1], [2, 2]], **listed)
    open_study(connection, n=200, candidates=[[1, 2], [2, 1]], **listed)
    assert [served(user, "study", f"n={n}") for n in (200, 150)] == [
        ("default", None),
        ("nearest", 2),
    ]


def test_a_killed_daemon_loses_no_winner(user):
    connection = Connection(user)
    tell_all(connection, open_study(connection, any_size=True), {0: 9, 1: 4, 2: 6})
    os.kill(connection.call("hello")["pid"], signal.SIGKILL)
    assert connection.lines.readline() == ""
    assert [served(user, "study", f"n={n}") for n in (1, 5)] == [("tuned", 1), ("nearest", 1)]


def test_a_new_version_takes_the_name_when_it_has_a_winner(user):
    connection = Connection(user)
    run_study(connection, {0: 9, 1: 4}, version=1)
    study = open_study(connection, version=2)
    assert served(user, "study", "n=1") == ("tuned", 1)
    tell_all(connection, study, {0: 9, 1: 4, 2: 1})
    connection.call("study.close", study=study)
    assert served(user, "study", "n=1") == ("tuned", 2)


def test_fresh_measures_again_what_a_fast_clock_has_dated(user, other_machine):
    user.run("devices", variables=other_machine(days_ahead=1))
    run_study(Connection(user), {0: 9, 1: 4})
    user.run("stop")
    assert run_study(Connection(user), {0: 9, 1: None}, fresh=True)["config"] == {"way": 0}
