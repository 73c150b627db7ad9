"""A Spec that is a dict, as the files that the daemon reads."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._channel import Channel
from .._daemon import register
from .._errors import InputError
from .._values import Json, plain
from .arrays import Array, rounded_to
from .ranges import least_size


class WrittenSpec:
    """The TOML file and what else is in memory. Other paths start from the working folder.

    Besides a Spec's keys, the dict may have `code`, the source's text, and `files`, which maps the
    names of further files to their text or their array.
    """

    def __init__(self, spec: Mapping[str, Any]) -> None:
        keys = dict(spec)
        self.main = f"{keys.get('name', 'spec')}.toml"
        self.files: Json = dict(_table(keys, "files"))
        keys.pop("files", None)
        if (code := keys.pop("code", None)) is not None:
            if "source" in keys or not isinstance(code, str):
                raise InputError('spec["code"] is the text of a source, in place of spec["source"]')
            is_cuda = str(keys.get("language", language_of(code))).lower() == "cuda"
            keys["source"] = Path(self.main).with_suffix(".cu" if is_cuda else ".cl").name
            self.files[keys["source"]] = code
        lines = _lines(keys)
        self._places = [place for place, _ in lines]
        self.files[self.main] = "".join(f"{line}\n" for _, line in lines)

    def register(self, channel: Channel) -> Json:
        """The params that stand for it. It becomes the version that its name means."""
        return register(channel, Path(self.main), self.files, latest=True)

    def with_keys_named(self, error: InputError) -> InputError:
        """The error, with the dict's keys in place of the lines of a file that nobody has seen."""
        line = re.compile(rf"(?<![\w.-]){re.escape(self.main)}:(\d+)")
        return InputError(line.sub(lambda at: self._places[int(at[1]) - 1], str(error)), error.kind)


def language_of(code: str) -> str:
    return "cuda" if "__global__" in code else "opencl"


def completed(
    spec: Mapping[str, Any], problem: Json, inputs: Json, expect: Json
) -> tuple[Json, Json]:
    """The Spec and the Problem, with what they leave out taken from each other and the arrays."""
    keys, problem = dict(spec), dict(problem)
    launches = keys.get("launch")
    first = launches[0] if isinstance(launches, list | tuple) and launches else launches
    if isinstance(first, Mapping) and "kernel" in first:
        keys.setdefault("name", word_of(str(first["kernel"])))
    if "problem" not in keys:
        keys["problem"] = {
            name: [value] if (least := least_size(value)) is None else least
            for name, value in problem.items()
            if name != "data"
        }
    declared = _table(keys, "problem")
    buffers = keys["buffers"] = dict(_table(keys, "buffers"))
    for name, data in (expect | inputs).items():
        role = "in" if name not in expect else "inout" if name in inputs else "out"
        buffer = buffers[name] = {"role": role, **_table(buffers, name)}
        if isinstance(data, Path) or "image" in buffer:
            continue
        if "type" not in buffer:
            buffer["type"] = plain(f"the type of {name}", data.dtype)
        buffer.setdefault("size", data.size)
        if name in inputs and buffer["type"] in list(declared):
            problem.setdefault(buffer["type"], plain(f"the type of {name}", data.dtype))
        if data.ndim == 1 and buffer["size"] in list(declared):
            problem.setdefault(buffer["size"], data.size)
    return keys, problem


def with_data(spec: Json, problem: Json, inputs: Json, expect: Json) -> Json:
    """A completed Spec in which the data are its buffers' `file` and `expect`."""
    buffers, files = dict(spec["buffers"]), dict(_table(spec, "files"))

    def attach(name: str, key: str, data: Path | Array, replaced: Iterable[str]) -> None:
        path = data if isinstance(data, Path) else f"{name}.{key}.npy"
        if isinstance(path, str):
            files[path] = data
        kept = {each: value for each, value in buffers[name].items() if each not in replaced}
        buffers[name] = kept | {key: path}

    for name, data in inputs.items():
        attach(name, "file", data, ["fill", "range"])
    for name, data in expect.items():
        type_name = str(buffers[name].get("type"))
        attach(name, "expect", rounded_to(problem.get(type_name, type_name), data), [])
    return spec | {"buffers": buffers, "files": files}


def word_of(kernel: str) -> str:
    """`sum` of `ns::sum<float>`."""
    return kernel.partition("<")[0].rpartition(":")[2].strip()


def _table(keys: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = keys.get(key, {})
    if not isinstance(table, Mapping):
        raise InputError(f"the Spec's {key} must be a dict, not {table!r:.80}")
    return table


def _lines(keys: Json) -> list[tuple[str, str]]:
    """Each line of the TOML file, after the Python expression for what it says."""
    plain_lines, tables = [], []
    for key, value in keys.items():
        place = f"spec[{_text(key)}]"
        if isinstance(value, Mapping):
            tables += [(place, f"[{_text(key)}]"), *_entries(place, value)]
        elif isinstance(value, list) and value and all(isinstance(it, Mapping) for it in value):
            for index, table in enumerate(value):
                inner = f"{place}[{index}]"
                tables += [(inner, f"[[{_text(key)}]]"), *_entries(inner, table)]
        else:
            plain_lines += _entries("spec", {key: value})
    return [("spec", ""), *plain_lines, *tables]


def _entries(place: str, table: Mapping[str, Any]) -> list[tuple[str, str]]:
    places = {key: f"{place}[{_text(key)}]" for key, value in table.items() if value is not None}
    return [(at, f"{_text(key)} = {_toml(at, table[key])}") for key, at in places.items()]


def _toml(place: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(line for _, line in _entries(place, value)) + " }"
    if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1:
        return "[" + ", ".join(_toml(place, item) for item in value) + "]"
    value = plain(place, os.fspath(value) if isinstance(value, os.PathLike) else value)
    return _text(value) if isinstance(value, str) else json.dumps(value)


def _text(text: object) -> str:
    """JSON's strings are TOML's, but for the character DEL."""
    return json.dumps(str(text), ensure_ascii=False).replace("\x7f", "\\u007f")
