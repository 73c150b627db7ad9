"""Imports whose kernels share a name, and not their params or their source."""

import csv
import io
import itertools
import json
import subprocess
from pathlib import Path

from command_line import write_twice


def write_cache(device, size, day, *timed, kernel="blur"):
    """`timed` has pairs of a Config and its time."""
    names = list(timed[0][0])
    date = f"2024-01-{day:02} 00:00:00"
    entries = {
        str(n): {**each, "time": ms, "timestamp": date} for n, (each, ms) in enumerate(timed)
    }
    document = {
        "device_name": device,
        "kernel_name": kernel,
        "problem_size": size,
        "tune_params_keys": names,
        "tune_params": {name: [] for name in names},
        "cache": entries,
    }
    path = Path(f"{device}-{size}-{day}.json")
    path.write_text(json.dumps(document))
    return path


def by_place(rows):
    return sorted((row["device"]["name"], row["problem"]["n"], row["config"]) for row in rows)


def in_snapshot(user):
    lines = map(json.loads, (user.home / "snapshot.jsonl").read_text().splitlines()[1:])
    return by_place({**line["answer"], **line} for line in lines if line["latest"])


def test_each_card_and_problem_keeps_its_best_in_any_order(new_user):
    files = [
        write_cache("A", 64, 1, ({"x": 1}, 2), ({"x": 2}, 1)),
        write_cache("A", 128, 1, ({"x": 3}, 1)),
        write_cache("A", 128, 2, ({"x": 4, "pad": 1}, 0.5)),
        write_cache("B", 64, 3, ({"x": 5, "pad": 0}, 1)),
        # The newest file of all has the first params again, which must change nothing on A.
        write_cache("C", 64, 4, ({"x": 6}, 1)),
    ]
    served = [
        ("A", 64, {"x": 2}),
        ("A", 128, {"x": 4, "pad": 1}),
        ("B", 64, {"x": 5, "pad": 0}),
        ("C", 64, {"x": 6}),
    ]
    forward, backward, together, copy = (new_user() for _ in range(4))
    for first, last in zip(files, reversed(files), strict=True):
        forward.run("import", first)
        backward.run("import", last)
    rows = together.json("import", *files)["results"]
    assert [row["best"] is not None for row in rows] == [True, False, True, True, True]
    together.run("prune", "--older-than", "1s")
    together.run("export", "blur", "-o", "all.json")
    copy.run("import", "all.json")
    for user in forward, backward, together, copy:
        assert by_place(user.json("list")["answers"]) == in_snapshot(user) == served

    user = forward
    for device, size, config in served:
        place = "blur", f"n={size}", "--device", device
        assert user.json("get", *place)["config"] == config
        assert config in [trial["config"] for trial in user.json("show", *place)["trials"]]
        t4 = json.loads(user.text("export", *place, "--format", "t4"))
        assert config in [result["configuration"] for result in t4["results"]]
    assert user.json("get", "blur", "--device", "B")["config"] == served[2][2]
    table = csv.DictReader(io.StringIO(user.text("export", "--format", "csv")))
    assert sorted(row["x"] for row in table) == ["1", "2", "4", "5", "6"]

    user.run("export", "--format", "header", "-o", "tuned.h")
    Path("main.c").write_text("""
#include "tuned.h"
int main(void) {
    return 10 * ktune_blur_lookup("A", 64)->config.x + ktune_blur_lookup("A", 128)->config.pad;
}
""")
    subprocess.run(["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "main.c"], check=True)
    assert subprocess.call(["./a.out"]) == 21


def test_the_best_of_an_import_is_what_is_served(user):
    def best_and_served(*timed, day):
        (row,) = user.json("import", write_cache("A", 64, day, *timed))["results"]
        return row["best"] and row["best"]["config"], user.json("get", "blur")["config"]

    best, served = best_and_served(({"x": 9}, 1), ({"x": 1}, 1), day=1)
    assert best == served
    assert best_and_served(({"x": 5}, 3), day=2) == (served, served)
    user.run("pin", "blur", "x=5")
    assert best_and_served(({"x": 7}, 0.5), day=3) == (None, {"x": 5})
    assert best_and_served(({"y": 1}, 0.1), day=4) == (None, {"x": 5})


def test_cards_keep_their_own_versions_of_a_spec_until_the_user_has_one(user, new_user):
    spec = write_twice(dummies=1)
    documents = []
    for card in "old", "new":
        with open("twice.cl", "a") as source:
            source.write(f"void {card}_code(void) {{}}\n")
        user.run("tune", spec, "--budget", 1)
        document = json.loads(user.text("export", "twice"))
        name = json.dumps(document["results"][0]["device"]["name"])
        documents.append(Path(card))
        documents[-1].write_text(json.dumps(document).replace(name, f'"{card} card"'))
    for order in itertools.permutations(documents):
        other = new_user()
        for file in order:
            other.run("import", file)
        for card in "old card", "new card":
            assert other.json("get", "twice", "--device", card)["source"] == "tuned"
        assert len(other.json("list")["answers"]) == len(in_snapshot(other)) == 2

    foreign = write_cache("A", 1024, 1, ({"x": 1}, 1), kernel="twice")
    rows = user.json("import", documents[0], foreign)["results"]
    assert [(row["latest"], row["best"]) for row in rows] == [(False, None)] * 2
    (own,) = user.json("list")["answers"]
    assert own["device"]["name"] == json.loads(name)
