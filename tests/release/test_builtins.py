"""The built-ins have changed since the release. Its results, pins and clients still count."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from connection import Connection
from talking import PYTHON_LOOKUPS, look_up, python_with

# Of `moving_average`, which has gained the choice `align`. It is not a CPU's default.
PROBLEM = {"dtype": "float", "n": 1000, "window": 3}
WORDS = ["moving_average", "n=1000", "window=3"]
WINNER = {"reuse": "cache", "store": "cached", "tpb": 256, "vec": 8, "vpt": 1}


@pytest.fixture
def old_id(recorded):
    return recorded["builtins"]["moving_average"]["id"]


def served(answer):
    return answer["source"], answer["config"]


def import_old_results(user, release, config=WINNER):
    """The release's export, with a race that `config` has won on this machine's device."""
    export = json.loads((release / "export.json").read_text())
    row = user.json("devices")["devices"][0]
    device = {key: row[key] for key in ("platform", "vendor", "name", "compute_units", "driver")}
    with closing(sqlite3.connect(release / "home/ktune.db")) as database:
        [[old_hash]] = database.execute("SELECT hash FROM problems WHERE kernel = 'moving_average'")
    result = next(each for each in export["results"] if each["races"] and each["trials"])
    trial = result["races"][0]["entries"][0] | {"config": config}
    names = {"kernel": "moving_average", "hash": old_hash, "device": device, "problem": PROBLEM}
    race = result["races"][0] | {"entries": [trial], "exact_only": False}
    export["results"] = [result | names | {"trials": [trial], "races": [race]}]
    params = [{"name": name, "values": [value]} for name, value in config.items()]
    kernel = {"name": "moving_average", "hash": old_hash, "params": params}
    export["kernels"] = [export["kernels"][0] | kernel]
    Path("old.json").write_text(json.dumps(export))
    return user.json("import", "old.json")["results"][0]


def test_the_daemon_knows_each_by_its_released_id_and_its_pin_holds(upgraded, release, recorded):
    call, device = Connection(upgraded).call, recorded["device"]
    lines = map(json.loads, (release / "snapshot.jsonl").read_text().splitlines()[1:])
    pins = {line["kernel"]: line["answer"]["config"] for line in lines}
    for name, then in recorded["builtins"].items():
        assert call("source", kernel=f"{name}@0.1.0")["files"] == then["files"]
        assert call("register", main=f"{name}.toml", files=then["files"])["spec"] == then["id"]
        assert served(call("get", spec=then["id"], device=device)) == ("pinned", pins[name])
        today = call("get", kernel=name, device=device)
        assert today["source"] == "pinned" and "warning" not in today, today
        assert today["config"].items() >= pins[name].items()
    centered = call("get", kernel="moving_average", problem={"align": "centered"}, device=device)
    assert centered["source"] == "default"

    call("prune", older_than_s=1e-3)
    upgraded.run("stop")
    questions = [{"spec": then["id"], "device": device} for then in recorded["builtins"].values()]
    answers = look_up(python_with(release / "python", PYTHON_LOOKUPS), upgraded, questions)
    assert list(map(served, answers)) == [("pinned", pins[name]) for name in recorded["builtins"]]


def test_a_pin_is_replaced_and_forgotten_in_every_version(upgraded, recorded, old_id):
    call = Connection(upgraded).call
    old = {"spec": old_id, "device": recorded["device"]}
    today = {"kernel": "moving_average", "device": recorded["device"]}
    call("pin", **today, config=WINNER)
    assert served(call("get", **old)) == ("pinned", WINNER)
    call("pin", **old, config={"vpt": 4})
    assert served(call("get", **today)) == ("pinned", WINNER | {"vpt": 4})
    assert call("forget", **today, problem={"window": 21}, pins=True)["pins"] == 1
    assert [call("get", **each)["source"] for each in (old, today)] == ["default", "default"]


def test_an_old_winner_is_served_until_it_is_raced_again(user, release, old_id):
    assert import_old_results(user, release)["best"]["config"] == WINNER
    call = Connection(user).call
    assert served(call("get", spec=old_id, problem=PROBLEM)) == ("tuned", WINNER)
    answer = user.json("get", *WORDS)
    assert (served(answer), answer["problem"]["align"]) == (("stale", WINNER), "trailing")
    assert served(user.json("get", "moving_average", "n=1500", "window=3")) == ("nearest", WINNER)
    assert user.json("get", *WORDS, "align=centered")["source"] == "default"
    assert "an earlier release's code, moving_average@0.1.0" in user.text("show", *WORDS)
    assert len(user.text("export", *WORDS, "--format", "csv").splitlines()) == 2

    [job] = call("retune", stale=True, budget=1)["jobs"]
    assert call("watch", job=job["job"])["source"] == "tuned"
    shown = user.json("show", *WORDS)
    assert [trial["config"] for trial in shown["trials"]] == [shown["default_config"]]
    assert WINNER in [entry["config"] for entry in shown["race"]["entries"]]
    [trial] = user.json("show", "moving_average@0.1.0", *WORDS[1:])["trials"]
    assert trial["config"] == WINNER
    assert len(json.loads(user.text("export", "moving_average"))["results"]) == 2
    assert len(user.text("export", *WORDS, "--format", "csv").splitlines()) == 2

    # An old client now stands where it would on a fresh home.
    assert user.json("forget", "moving_average@0.1.0")["trials"] == 1
    today = user.json("get", *WORDS)
    assert today["source"] == "tuned"
    assert served(call("get", spec=old_id, problem=PROBLEM)) == ("stale", today["config"])
    assert call("get", spec=old_id, problem={"dtype": "double"})["source"] == "default"


def test_a_config_that_is_gone_is_not_served_and_a_new_param_gets_its_default(user, release):
    import_old_results(user, release, WINNER | {"vpt": 5})
    assert user.json("get", *WORDS)["source"] == "default"
    user.run("forget", "moving_average")
    other_params = {name: value for name, value in WINNER.items() if name != "store"} | {"gone": 1}
    import_old_results(user, release, other_params)
    assert served(user.json("get", *WORDS)) == ("stale", WINNER)


def test_a_headers_look_up_keeps_its_arguments(user, release):
    import_old_results(user, release)
    assert "ktune_moving_average_lookup" in user.text("export", *WORDS, "--format", "header")
    user.run("pin", *WORDS, "align=centered", "--set", "vpt=16")
    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text("""
#include <stdio.h>
#include "tuned.h"
int main(int count, char** words) {
    printf("%lld ", ktune_moving_average_lookup(words[1], "float", 1000, 3)->config.vpt);
    printf("%lld", ktune_moving_average_centered_lookup(words[1], "float", 1000, 3)->config.vpt);
}
""")
    subprocess.run(["cc", "main.c", "-o", "main"], check=True)
    device = user.json("devices")["devices"][0]["name"]
    assert subprocess.check_output(["./main", device], text=True) == "1 16"
