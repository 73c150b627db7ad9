import json
import os
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ktuned


def look(n=1024, **options):
    answer = ktuned.get("made_up", n=n, defaults={"tpb": 1}, **options)
    return answer["tpb"], answer.source


def test_with_nothing_there_the_answer_is_the_defaults_and_says_why(home):
    answer = ktuned.get("reduce", n=10, defaults={"tpb": 128})
    assert (answer, answer.source, answer.error.kind) == ({"tpb": 128}, "default", "unavailable")
    with pytest.raises(KeyError, match=f"no daemon answers at {home.socket}"):
        answer["vpt"]
    assert not home.folder.exists()


def test_a_truncated_generation_file_neither_ends_the_program_nor_hides_a_change(daemon, crown):
    crown(32)
    assert look() == (32, "tuned")
    daemon.stop()
    os.truncate(f"{daemon.socket}.generation", 0)
    assert look() == (32, "tuned")
    daemon.start()
    crown(64)
    assert look() == (64, "tuned")


def test_a_refusal_gives_the_defaults_and_the_daemons_reason(daemon):
    answer = ktuned.get("redcue", defaults={"tpb": 128})
    assert (answer, answer.error.kind) == ({"tpb": 128}, "unknown_kernel")
    assert 'did you mean "reduce"' in str(answer.error)


def test_the_daemon_and_its_snapshot_agree_on_each_of_the_shared_cases(daemon, without_ktune):
    cases = json.loads((Path(__file__).parents[1] / "lookup_cases.json").read_text())
    for method, params in cases["requests"]:
        daemon.call(method, **params)

    def served():
        client = ktuned.Client()
        answers = [
            client.get(asked["kernel"], asked.get("problem"), device=asked.get("device"))
            for _, asked in cases["lookups"]
        ]
        return [answer["tpb"] if answer.source == "pinned" else None for answer in answers]

    expected = [tpb for tpb, _ in cases["lookups"]]
    assert served() == expected
    daemon.stop()
    without_ktune()
    assert served() == expected


def test_numpy_values_make_the_same_problem_as_plain_ones(daemon):
    for dtype in (np.float64, np.dtype("float64"), "double"):
        answer = ktuned.get("axpy", {"n": np.int64(77)}, dtype=dtype, defaults={"vpt": 3, "own": 4})
        assert answer.json["problem"] == {"n": 77, "dtype": "double"}
        assert (answer["vpt"], answer["own"]) == (1, 4)
    for bad in ([1], float("nan"), None, np.zeros(2)):
        with pytest.raises(ktuned.InputError, match="n must be a finite number"):
            ktuned.get("axpy", n=bad)


def test_a_repeated_look_up_asks_nothing_yet_sees_a_new_daemon_and_a_retune(home, crown):
    assert look() == (1, "default")
    home.start()
    crown(64)
    assert {look() for _ in range(50)} == {(64, "tuned")}
    assert home.call("status")["lookups"]["tuned"] == 1
    crown(128)
    assert look() == (128, "tuned")


def test_with_no_libktune_the_snapshot_serves_exact_matches_only(daemon, crown, without_ktune):
    crown(64, any_size=True)
    crown(128, {"n": 10240})
    assert look(1000) == (64, "nearest")
    daemon.stop()
    assert look(1000) == (64, "nearest")
    without_ktune()
    os.utime(daemon.snapshot, (1, 1))
    for n in (1024, "2^10", "2**10", 1024.0, "1_024", "1.024e3"):
        assert look(n) == (64, "tuned")
    assert look(device="bench") == (64, "tuned")
    assert look(10240) == (128, "tuned")
    assert look(102) == look(device="other") == look(extra=1) == (1, "default")
    assert ktuned.get("made_up") == {}


def test_the_snapshot_knows_devices_and_a_problems_defaults(daemon, without_ktune):
    row = daemon.call("devices")["devices"][0]
    daemon.call("pin", kernel="axpy", problem={"n": 99}, device=0, config={"tpb": 64})
    daemon.stop()
    without_ktune()
    for device in (0, row["name"][1:].upper(), row):
        assert ktuned.get("axpy", n=99, device=device)["tpb"] == 64
    assert ktuned.get("axpy", n=99, dtype="double", device=0) == {}
    assert ktuned.get("axpy", n=99, device=row | {"driver": "another"}) == {}


def test_a_stopped_daemon_is_replaced_by_its_snapshot_until_it_replies(daemon, crown, monkeypatch):
    crown(64, any_size=True)
    monkeypatch.setenv("KTUNE_TIMEOUT_MS", "500")
    with daemon.frozen():
        assert look() == (64, "tuned")
        assert {look(n) for n in range(1, 1000)} == {(64, "nearest")}
        assert "is it stopped?" in str(ktuned.get("unheard_of").error)
    assert sum(daemon.call("status")["lookups"].values()) == 1
    assert look(999) == (64, "nearest")
    assert daemon.call("status")["lookups"]["nearest"] == 1


def test_look_ups_outlive_a_killed_daemon_and_find_the_next(daemon, crown):
    crown(64, any_size=True)
    assert look(5) == (64, "nearest")
    os.kill(daemon.call("hello")["pid"], signal.SIGKILL)
    daemon.wait_until_gone()
    assert (look(), look(6)) == ((64, "tuned"), (64, "nearest"))
    daemon.start()
    assert look(6) == (64, "nearest")
    assert daemon.call("status")["lookups"]["nearest"] == 1


@pytest.mark.parametrize(
    "reply",
    [b'{"id":1,"result":{"conf', b"\xff\n", b"[]\n", b'{"id":1}\n', b'{"id":1,"result":{}}\n'],
)
def test_a_broken_reply_gives_the_defaults(monkeypatch, reply):
    monkeypatch.setenv("KTUNE_SOCKET", "mock.sock")
    monkeypatch.setenv("KTUNE_TIMEOUT_MS", "100")
    with socket.create_server("mock.sock", family=socket.AF_UNIX) as server:

        def reply_once():
            with server.accept()[0] as client:
                client.recv(4096)
                client.sendall(reply)

        threading.Thread(target=reply_once).start()
        assert look() == (1, "default")


def test_ktune_snapshot_freezes_the_answers(daemon, crown, monkeypatch):
    crown(64)
    monkeypatch.setenv("KTUNE_SNAPSHOT", shutil.copy(daemon.snapshot, "frozen"))
    assert look() == (64, "tuned")
    crown(128)
    shutil.copy(daemon.snapshot, "frozen")
    assert look(device="bench") == (64, "tuned")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "No such file"),
        (os.mkfifo, "not a ktune snapshot"),
        (lambda path: path.write_bytes(b"\xff\xfe\n"), "not a ktune snapshot"),
        (lambda path: path.write_text('{"snapshot":2}\n'), "written by a newer ktune"),
    ],
)
def test_an_unusable_snapshot_is_named(tmp_path, monkeypatch, make, reason):
    make(tmp_path / "frozen")
    monkeypatch.setenv("KTUNE_SNAPSHOT", "frozen")
    assert f"frozen: {reason}" in str(ktuned.get("reduce").error)


def test_a_snapshot_with_a_bom_and_crlf_reads_as_a_clean_one(daemon, crown):
    crown(64)
    daemon.stop()
    daemon.snapshot.write_bytes(
        b"\xef\xbb\xbf" + daemon.snapshot.read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert look() == (64, "tuned")


@pytest.mark.parametrize("xdg", [None, "relative", "state/" + "long" * 30])
def test_it_finds_the_daemon_that_ktune_starts(tmp_path, monkeypatch, daemon_in, crown, xdg):
    monkeypatch.delenv("KTUNE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    if xdg == "relative":
        monkeypatch.setenv("XDG_STATE_HOME", xdg)
        xdg = None
    elif xdg:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / xdg))
    daemon = daemon_in(tmp_path / (xdg or ".local/state") / "ktune" / os.uname().nodename)
    crown(64, any_size=True)
    assert look(5) == (64, "nearest")
    daemon.stop()
    assert look() == (64, "tuned")


def test_the_systems_daemon_answers_what_the_users_cannot(tmp_path, monkeypatch, daemon_in, crown):
    system = daemon_in(tmp_path / "system").start()
    daemon_in(tmp_path / "ktune" / os.uname().nodename).start()
    monkeypatch.setenv("KTUNE_SOCKET", str(system.socket))
    crown(64)
    crown(64, {"n": 8})
    for name in ("KTUNE_SOCKET", "KTUNE_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    crown(128, {"n": 8}, any_size=True)
    assert [look(), look(8), look(9)] == [(64, "tuned"), (128, "tuned"), (128, "nearest")]
    monkeypatch.setenv("KTUNE_HOME", "empty")
    assert look() == (1, "default")


def test_threads_and_forks_each_get_their_own_answers(daemon, crown):
    crown(64, any_size=True)

    def own_answers(first):
        sizes = range(first, first + 100)
        return all(ktuned.get("made_up", n=n).json["problem"] == {"n": n} for n in sizes)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(own_answers, [100, 200, 300, 400]))
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if own_answers(1000) else 1)
        finally:
            os._exit(2)
    assert own_answers(2000)
    assert os.waitpid(child, 0)[1] == 0


def test_ktune_debug_explains_each_new_answer(daemon, crown, monkeypatch, capsys):
    crown(64)
    monkeypatch.setenv("KTUNE_DEBUG", "1")
    assert look() == look()
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith(f"<Answer tuned tpb=64 (5 us)> (from {daemon.socket})")
