"""Each example of docs/spec.md, laid over the page's first Spec, passes `ktune plan`."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tomllib
from command_line import User
from pages import DOCS, blocks, prose

PAGE = DOCS / "spec.md"
EXAMPLES = [tomllib.loads(text) for text in blocks(PAGE, "toml")]


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def write_example(example: dict[str, Any]) -> None:
    shutil.copytree(Path(__file__).with_name("axpy"), ".", dirs_exist_ok=True)
    Path("headers").mkdir()
    Path("common.cl").touch()
    Path("axpy.py").touch()
    for name in ("weights", "smoothed"):
        np.save(name, np.ones(9, np.float32))
    spec = {**EXAMPLES[0], **example}
    for name, table in EXAMPLES[0].items():
        if isinstance(table, dict):
            given = example.get(name, {})
            spec[name] = {**{k: v for k, v in table.items() if k not in given}, **given}
    Path("axpy.toml").write_text("".join(f"{key} = {toml(each)}\n" for key, each in spec.items()))


@pytest.fixture(scope="module")
def reader(new_module_user: Any, fake_card: dict[str, str]) -> Any:
    return new_module_user(**fake_card)


@pytest.mark.parametrize("example", EXAMPLES, ids="+".join)
def test_the_example_gives_a_plan(reader: User, example: dict[str, Any]) -> None:
    write_example(example)
    plan = reader.json("plan", "axpy.toml")["plan"]
    assert {"x", "y", *example.get("buffers", ())} == {each["name"] for each in plan["buffers"]}


def keys_within(value: Any) -> set[str]:
    if isinstance(value, dict):
        return set(value).union(*map(keys_within, value.values()))
    return set().union(*map(keys_within, value)) if isinstance(value, list) else set()


def test_each_key_has_an_example() -> None:
    tables = re.findall(r"^\| key \|.*\n((?:\|.*\n)+)", prose(PAGE), re.MULTILINE)
    cells = re.findall(r"^\| (.*?) \|", "".join(tables), re.MULTILINE)
    keys = set(re.findall(r"`(?:\[\[launch\.)?([a-z_]+)", " ".join(cells)))
    assert len(keys) > 40
    assert keys - keys_within(EXAMPLES) == set()
