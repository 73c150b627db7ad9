"""A Spec that is a dict, as the files that the daemon reads."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from .._channel import Channel
from .._daemon import register
from .._errors import InputError
from .._values import NUMPY_NAMES, Json, Value, plain
from .arrays import Array, rounded_to
from .ranges import least_size
from .signature import declarations, declared_type, word_of


class WrittenSpec:
    """The TOML file and what else is in memory. Other paths start from the working folder.

    Besides a Spec's keys, the dict may have `code`, the source's text, and `files`, which maps the
    names of further files to their text or their array.
    """

    def __init__(self, spec: Mapping[str, Any]) -> None:
        keys = dict(spec)
        self.main = re.sub(r"[^\w.-]", "_", str(keys.get("name", "spec"))) + ".toml"
        self.files: Json = dict(_table(keys, "files"))
        for name, content in self.files.items():
            if not isinstance(content, str) and not hasattr(content, "dtype"):
                raise InputError(f'spec["files"][{_text(name)}] must be a string or an array')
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
    if "launch" not in keys:
        raise InputError('the Spec needs spec["launch"], with the kernel, its args and its grid')
    listed = keys["launch"] if isinstance(keys["launch"], list | tuple) else [keys["launch"]]
    launches = [each for each in listed if isinstance(each, Mapping) and "kernel" in each]
    if launches:
        keys.setdefault("name", word_of(str(launches[0]["kernel"])))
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
            in_source = _type_in_source(name, launches, str(keys.get("code", "")), declared)
            buffer["type"] = in_source or _type_of(name, data)
        width = re.fullmatch(r"[a-z]+(2|3|4|8|16)", str(buffer["type"]))
        is_vector = width and data.dtype.kind != "V" and buffer["type"] != "bfloat16"
        length = data.size // int(width[1]) if width and is_vector else data.size
        buffer.setdefault("size", length)
        if name in inputs and buffer["type"] in list(declared):
            problem.setdefault(buffer["type"], _type_of(name, data))
        if (data.ndim == 1 or is_vector) and buffer["size"] in list(declared):
            problem.setdefault(buffer["size"], length)
    return keys, problem


def _type_in_source(
    buffer: str, launches: list[Mapping[str, Any]], code: str, choices: Collection[str]
) -> str | None:
    for launch in launches:
        args = launch.get("args")
        if isinstance(args, list | tuple) and buffer in args:
            declaration = declarations(str(launch["kernel"]), code, len(args))[args.index(buffer)]
            return declared_type(declaration, choices)
    return None


def _type_of(buffer: str, data: Array) -> Value:
    if data.dtype.name not in NUMPY_NAMES.values():
        raise InputError(
            f'give spec["buffers"][{_text(buffer)}] a "type": '
            f"no type of OpenCL is NumPy's {data.dtype}"
        )
    return plain(buffer, data.dtype)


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
