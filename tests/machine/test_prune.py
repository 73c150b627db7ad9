"""`ktune prune` takes what nothing needs, and no more."""

import base64
import contextlib
import sqlite3
from pathlib import Path

import numpy as np
from command_line import write_twice
from machine import Connection, wait_until


def register(daemon, comment="", dummies=1, **more):
    write_twice(dummies=dummies)
    files = {name: Path(name).read_text() for name in ("twice.toml", "twice.cl")}
    files["twice.cl"] += f"// {comment}\n"
    return daemon.call("register", main="twice.toml", files=files, **more)["spec"]


def pin(daemon, spec):
    daemon.call("pin", spec=spec, config={"tpb": 8})


def removed(result):
    return {version["spec"] for version in result["versions"]}


def age(user, days):
    user.run("stop")
    dates = [("kernels", "registered_us"), ("trials", "date_us"), ("races", "date_us")]
    with contextlib.closing(sqlite3.connect(user.home / "ktune.db")) as database, database:
        for table, column in dates:
            database.execute(f"UPDATE {table} SET {column} = {column} - {days} * 86400000000")


def test_old_versions_go_unless_they_have_a_pin_and_the_database_shrinks(user):
    daemon = Connection(user)
    pinned = register(daemon, "pinned")
    pin(daemon, pinned)
    sharing = register(daemon, "pinned", dummies=2)
    edits = {register(daemon, f"{edit}" * 100_000) for edit in range(10)}
    present = register(daemon, "present")

    assert removed(user.json("prune", "--dry-run")) == edits
    listed, told = user.run("prune", "--dry-run")
    assert all(spec in listed for spec in edits)
    assert "Would remove 10 old versions" in listed
    assert "Kept 2 old versions" in told

    result = user.json("prune")
    assert removed(result) == edits
    on_disk = sum(file.stat().st_size for file in user.home.glob("ktune.db*"))
    assert on_disk < 500_000 < 1_000_000 < result["database_bytes_before"]
    assert daemon.reply("get", {"spec": edits.pop()})["error"]["data"]["kind"] == "unknown_kernel"
    assert {daemon.call("get", spec=spec)["source"] for spec in (pinned, sharing)} == {"pinned"}
    assert daemon.call("source", kernel="twice")["spec"] == present


def test_winners_go_by_age_alone_and_never_those_of_the_present_version(user):
    daemon = Connection(user)
    daemon.study([5, 3], version="old")
    daemon.study([5, 3], name="sole")
    shares_results = register(daemon)
    pin(daemon, register(daemon, dummies=2))
    age(user, days=100)
    daemon = Connection(user)
    daemon.study([1, 3], version="recent")
    daemon.study([7, 6], version="present")

    assert user.json("prune")["versions"] == []
    assert user.json("prune", "--older-than", "101d")["versions"] == []
    assert "needs a unit" in user.refusal("prune", "--older-than", "90")
    result = user.json("prune", "--older-than", "90d")
    taken = [(v["kernel"], v["trials"], v["answers"], v["pins"]) for v in result["versions"]]
    assert sorted(taken) == [("sweep", 2, 1, 0), ("twice", 0, 0, 0)]
    assert shares_results in removed(result)
    assert result["kept"] == 1

    assert len(user.json("prune", "--older-than", "1ms")["versions"]) == 1
    user.run("stop")
    assert user.json("get", "sweep")["time_us"] == 6
    assert user.json("get", "sole")["source"] == "tuned"
    assert user.json("get", "twice")["source"] == "pinned"
    assert len(user.json("export")["results"]) == 2


def test_the_version_of_an_open_study_stays(user):
    daemon = Connection(user)
    study = daemon.call("study.open", name="sweep", device="rig", params={"depth": [1]})["study"]
    daemon.study([5, 3])
    assert user.json("prune", "--older-than", "1ms")["versions"] == []
    daemon.call("study.close", study=study)


def test_data_goes_once_no_version_and_no_client_needs_it(user):
    def write_with_data(value):
        spec = write_twice()
        np.save("x.npy", np.full(1024, value, np.float32))
        spec.write_text(spec.read_text().replace('"in",', '"in", file = "x.npy",'))
        user.run("pin", spec)
        user.run("forget", spec, "--pins")
        return {file.name for file in data.iterdir()}

    data = user.home / "data"
    old = write_with_data(1)
    present = write_with_data(2) - old
    client = Connection(user)
    chunk = base64.b64encode(b"soon to be named").decode()
    fresh = client.call("upload", data=chunk, last=True)["hash"]
    client.call("upload", data=chunk)
    (data / "partial-1234").write_text("left by a daemon that was killed")

    gone = old | {"partial-1234"}
    assert {file["name"] for file in user.json("prune", "--dry-run")["files"]} == gone
    assert {file["name"] for file in user.json("prune")["files"]} == gone
    assert client.call("upload", data="", last=True)["hash"] == fresh
    client.close()
    wait_until(lambda: user.json("prune")["files"])
    assert {file.name for file in data.iterdir()} == present


def test_an_unfinished_upload_does_not_outlast_a_restart(user):
    (user.home / "data").mkdir()
    (user.home / "data" / "upload.1-ab.partial").touch()
    user.run("jobs")
    assert not list((user.home / "data").iterdir())
