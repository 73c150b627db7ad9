"""The built-ins have changed since the release. Its results, pins and clients still count."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from connection import Connection
from talking import PYTHON_LOOKUPS, look_up, output_of, python_with

# Of `moving_average`, which has gained the choice `align`. It is not a CPU's default.
PROBLEM = {"dtype": "float", "n": 1000, "window": 3}
WORDS = ["moving_average", "n=1000", "window=3"]
WINNER = {"reuse": "cache", "store": "cached", "tpb": 256, "vec": 8, "vpt": 1}
OTHER_PARAMS = {name: value for name, value in WINNER.items() if name != "store"} | {"gone": 1}


@pytest.fixture
def old_id(recorded):
    return recorded["builtins"]["moving_average"]["id"]


def served(answer):
    return answer["source"], answer["config"]


def write_old_results(user, release, *configs):
    """The release's export, with a race of `configs` on this machine's device."""
    export = json.loads((release / "export.json").read_text())
    row = user.json("devices")["devices"][0]
    device = {key: row[key] for key in ("platform", "vendor", "name", "compute_units", "driver")}
    with closing(sqlite3.connect(release / "home/ktune.db")) as database:
        [[old_hash]] = database.execute("SELECT hash FROM problems WHERE kernel = 'moving_average'")
    result = next(each for each in export["results"] if each["races"] and each["trials"])
    entry = result["races"][0]["entries"][0]
    trials = [entry | {"config": each, "time_us": 1 + i} for i, each in enumerate(configs)]
    names = {"kernel": "moving_average", "hash": old_hash, "device": device, "problem": PROBLEM}
    race = result["races"][0] | {"entries": trials, "exact_only": False}
    export["results"] = [result | names | {"trials": trials, "races": [race]}]
    params = [{"name": name, "values": [*{each[name] for each in configs}]} for name in configs[0]]
    kernel = {"name": "moving_average", "hash": old_hash, "params": params}
    export["kernels"] = [export["kernels"][0] | kernel]
    Path("old.json").write_text(json.dumps(export))


def import_old_results(user, release, *configs):
    write_old_results(user, release, *configs or [WINNER])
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
    stored = {"dtype": "float", "n": 2**20, "window": 21}
    questions.append({"kernel": "moving_average", "problem": stored, "device": device})
    answers = look_up(python_with(release / "python", PYTHON_LOOKUPS), upgraded, questions)
    names = [*recorded["builtins"], "moving_average"]
    assert list(map(served, answers)) == [("pinned", pins[name]) for name in names]


@pytest.mark.parametrize("home", ["upgraded", "user"])
def test_a_pin_is_replaced_and_forgotten_in_every_version(request, home, recorded, old_id):
    owner = request.getfixturevalue(home)
    owner.run("devices")
    call, device = Connection(owner).call, recorded["device"] if home == "upgraded" else 0
    old = {"spec": old_id, "device": device, "queue": False}
    today = {"kernel": "moving_average", "device": device, "queue": False}
    call("pin", **today, config=WINNER)
    assert served(call("get", **old)) == ("pinned", WINNER)
    call("pin", **old, config={"vpt": 4})
    assert served(call("get", **today)) == ("pinned", WINNER | {"vpt": 4})
    assert call("forget", **today, problem={"window": 21}, pins=True)["pins"] == 1
    assert [call("get", **each)["source"] for each in (old, today)] == ["default", "default"]


def test_a_released_id_gets_a_config_of_its_own_params(user, recorded):
    user.run("devices")
    call = Connection(user).call
    for name, then in recorded["builtins"].items():
        usual = call("get", spec=then["id"])["config"]
        call("pin", kernel=name, config={})
        planned = call("plan", spec=then["id"])
        assert planned["config"].keys() == usual.keys(), name
        assert planned["source"] == "pinned" or "is not served" in planned["warning"], name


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

    # An old client now stands where it would on a fresh home, until it has a Job.
    assert user.json("forget", "moving_average@0.1.0")["trials"] == 1
    assert user.json("get", *WORDS)["source"] == "tuned"
    old = {"spec": old_id, "problem": PROBLEM}
    assert call("get", **old)["source"] == "default"
    assert old_id not in (user.home / "snapshot.jsonl").read_text()
    tuned = call("tune", **old, budget=0)
    assert tuned["problem"] == PROBLEM
    assert served(tuned) == ("stale", user.json("get", *WORDS)["config"])
    user.run("stop")
    [offline] = look_up(python_with(release / "python", PYTHON_LOOKUPS), user, [old])
    assert served(offline) == served(tuned)
    user.run("devices")
    call = Connection(user).call
    assert served(call("get", **old)) == served(tuned)
    assert call("get", spec=old_id, problem={"dtype": "double"})["source"] == "default"


def test_a_config_that_is_gone_is_not_served_and_a_new_param_gets_its_default(user, release):
    import_old_results(user, release, WINNER | {"vpt": 5})
    assert user.json("get", *WORDS)["source"] == "default"
    user.run("forget", "moving_average")
    import_old_results(user, release, OTHER_PARAMS | {"vpt": 5}, OTHER_PARAMS)
    answer = user.json("get", *WORDS)
    assert (*served(answer), answer["time_us"]) == ("stale", WINNER, 2)


def test_results_that_are_imported_before_the_first_scan_are_carried(user, release):
    write_old_results(user, release, OTHER_PARAMS)
    user.run("stop")
    for path in user.home.glob("ktune.db*"):
        path.unlink()
    (user.home / "ktuned.toml").write_text(f'imports = ["{Path("old.json").absolute()}"]\n')
    assert served(user.json("get", *WORDS)) == ("stale", WINNER)


def test_a_launch_without_beta_gives_the_bits_of_the_released_code(user, release):
    """The released Python client runs both Plans, on values whose sums are rounded."""
    code = """
import numpy as np, pyopencl as cl, pyopencl.array, ktuned.opencl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
n = 1001
x, y, values = np.random.default_rng(1).uniform(1, 2, (3, n)).astype("f4")
whole = lambda numbers: np.array(numbers, "i4")
csr = dict(row_offsets=whole(range(n + 1)), columns=whole(range(n)), values=values)
ccsr = dict(row_patterns=whole([0] * n), pattern_offsets=whole([0, 1]), distances=whole([0]))
ccsr["values"] = values[:1]
for name, problem, arrays, scalars, factor in [
    ("axpy", dict(n=n), {}, dict(alpha=0.3), 0.3),
    ("spmv_csr", dict(rows=n, nnz=n), csr, {}, values),
    ("spmv_ccsr", dict(rows=n, patterns=1, entries=1), ccsr, {}, values[0]),
]:
    results = []
    for version in (name, name + "@0.1.0"):
        given = {key: cl.array.to_device(queue, a) for key, a in dict(arrays, x=x, y=y).items()}
        ktuned.opencl.Kernel(queue, version, problem)(**given, **scalars)
        results.append(given["y"].get())
    print(np.array_equal(*results), np.allclose(results[0], y + factor * x, rtol=1e-6))
"""
    user.run("devices")
    assert output_of(python_with(release / "python", code), user) == "True True\n" * 3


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
