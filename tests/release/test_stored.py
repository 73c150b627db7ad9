"""What users stored with the release opens whole, and still belongs to their kernels."""

import json

import pytest
from connection import Connection
from talking import losses

SPECS = ["scale/scale", "pipeline/pipeline", "table/table", "table/unchecked"]


def listed(reply):
    """The rows in one order. Whether one is `stale` depends on the devices of this machine."""
    rows = sorted(reply["result"]["answers"], key=lambda row: json.dumps(row["problem"]))
    return [row | {"source": row["source"].replace("stale", "tuned")} for row in rows]


def assert_replies_as_recorded(user, readings):
    connection = Connection(user)
    for method, params, then in readings:
        now = connection.reply(method, params)
        if "error" in then:
            assert now["error"]["data"] == then["error"]["data"]
            continue
        if method == "list":
            then, now = listed(then), listed(now)
        assert list(losses(then, now)) == [], (method, params)


def test_the_recording_has_every_source_and_failed_trials(recorded):
    results = [(method, reply["result"]) for method, _, reply in recorded["stored"]]
    sources = {result["source"] for method, result in results if method == "get"}
    assert sources == {"pinned", "tuned", "stale", "nearest", "default"}
    statuses = {trial["status"] for _, result in results for trial in result.get("trials", [])}
    assert statuses >= {"ok", "wrong", "launch_failed"}


def test_its_database_gives_the_same_answers_trials_and_races(upgraded, recorded):
    for _ in ("the start that may migrate it", "a later start"):
        assert_replies_as_recorded(upgraded, recorded["stored"])
        upgraded.run("stop")


def test_its_export_gives_the_same_answers_trials_and_races(user, release, recorded):
    user.run("import", release / "export.json")
    assert_replies_as_recorded(user, recorded["imported"])


def test_its_database_exports_all_that_it_did(upgraded, release):
    then = json.loads((release / "export.json").read_text())
    now = json.loads(upgraded.text("export"))
    for table in ("devices", "kernels", "results"):
        lost = [old for old in then[table] if all(any(losses(old, new)) for new in now[table])]
        assert lost == []


@pytest.mark.parametrize("spec", SPECS)
def test_a_spec_keeps_its_id_and_its_hash(user, release, recorded, spec):
    """The daemon is new, so it can only have worked the hash out."""
    name = spec.partition("/")[2]
    connection = Connection(user)
    assert connection.register(release / f"specs/{spec}.toml") == recorded["ids"][name]
    connection.call("tune", kernel=name, budget=1)
    [now] = json.loads(user.text("export"))["kernels"]
    then = json.loads((release / "export.json").read_text())["kernels"]
    assert now["hash"] == max((k["date_us"], k["hash"]) for k in then if k["name"] == name)[1]


def test_the_files_of_a_released_builtin_keep_their_hash(upgraded, recorded):
    """A pin is stored under the hash, so a copy's is served only while the hash is the same."""
    call = Connection(upgraded).call
    assert recorded["builtins"]
    for name, then in recorded["builtins"].items():
        # A comment gives the copy a new id, so nothing that was stored with the old one helps.
        main, files = then["copy"]["main"], then["copy"]["files"]
        copy = call("register", main=main, files=files | {main: files[main] + "# again\n"})
        assert call("get", spec=copy["spec"], device=recorded["device"])["source"] == "pinned", name
