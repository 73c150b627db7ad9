"""Every command that shows an Answer shows the one that `get` gives."""

import json
from pathlib import Path

from command_line import write_twice


def edited(old, new, name):
    Path(name).write_text(Path("twice.toml").read_text().replace(old, new))
    return name


def test_a_config_that_a_new_constraint_forbids_is_shown_nowhere(user):
    write_twice(dummies=1)
    user.run("tune", "twice.toml")
    user.run("tune", "twice.toml", "n=64")
    assert user.json("status")["answers"] == 2
    user.run("pin", edited("tpb <= n", "tpb < 8 or n > 100", "strict.toml"), "n=128", "tpb=8")

    assert user.json("get", "twice", "n=64")["source"] == "default"
    assert [row["problem"]["n"] for row in user.json("list")["answers"]] == [128, 1024]
    assert user.json("status")["answers"] == 2
    header = user.text("export", "--format", "header")
    assert '{"float", 1024}' in header and '{"float", 64}' not in header
    lines = map(json.loads, (user.home / "snapshot.jsonl").read_text().splitlines()[1:])
    assert sorted(line["problem"]["n"] for line in lines if line["latest"]) == [128, 1024]


def test_a_read_leaves_the_name_with_its_version(user):
    write_twice(dummies=1)
    assert user.json("get", "twice.toml")["source"] == "default"
    assert user.json("get", "twice")["source"] == "default"
    user.run("tune", "twice.toml")
    old = edited(
        'name = "twice"', 'name = "twice"\ndescription = "old"\noptions = "-DX"', "old.toml"
    )
    for command in ("get", "show", "list", "plan", "run", "export", "report"):
        user.run(command, old)
    assert user.json("kernels", old)["kernels"][0]["description"] == "old"
    assert user.json("get", old)["source"] == "default"
    assert user.json("get", "twice")["source"] == "tuned"
    user.run("stop")
    assert user.json("get", "twice")["source"] == "tuned"

    user.run("pin", old, "tpb=8")
    assert user.json("get", "twice")["source"] == "pinned"
