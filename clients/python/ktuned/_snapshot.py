"""Answers from a snapshot or a bundle: libktune's, or else the exact matches, which follow
clients/c/snapshot.cpp."""

import io
import json
import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._answer import Answer, no_answer
from ._devices import identity, is_one_model, named_devices
from ._errors import Error
from ._library import LibraryClient, find_library
from ._values import Json, Value, word

_VERSION = 1
_MARGIN = b"\xef\xbb\xbf\r\n\0"  # A byte-order mark, line ends, and the zero of an embedded file.


class Snapshot:
    """A file as it was when this was made, or a bundle's content. A broken one has no Answers.

    Attributes:
        origin: how messages name it.
        fault: why it cannot be used, with that name; or None.
        library: libktune on it, if it has facts and there is a libktune.
    """

    def __init__(self, source: Path | bytes) -> None:
        self.origin = "the bundle in memory" if isinstance(source, bytes) else str(source)
        self.library: LibraryClient | None = None
        self._text = b""
        self._devices: list[Json] = []
        self._cuda_devices: list[Json] = []
        try:
            fault = self._read(source)
        except OSError as error:
            fault = error.strerror or str(error)
        self.fault = self.library.error if self.library else fault and f"{self.origin}: {fault}"

    def find(self, params: Json) -> Answer:
        if self.library:
            return self.library.get(params)
        why = "no exact match"
        try:
            if line := self._on_device(self._matches(params), params.get("device")):
                return Answer(line["answer"])
        except (AttributeError, KeyError, TypeError, ValueError):
            why = "not a ktune snapshot"
        return no_answer(Error(self.fault or f"{self.origin}: {why}", "unavailable"))

    def _read(self, source: Path | bytes) -> str | None:
        # Opening a pipe would wait for its writer.
        if isinstance(source, Path) and not stat.S_ISREG(os.stat(source).st_mode):
            return "not a ktune snapshot"
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            header = next(filter(None, (line.strip(_MARGIN) for line in file)), b"")
            head = _parse(header)
            is_bundle = "bundle" in head or header.startswith(b'{"bundle"')
            if any(head.get(kind, _VERSION) != _VERSION for kind in ("snapshot", "bundle")):
                return "written by a newer ktune; upgrade ktuned"
            if (is_bundle or "facts" in head) and (library := find_library()):
                self.library = LibraryClient(library, source)
                return None
            text = file.read()
        if is_bundle:
            if not re.fullmatch(rb'end\t".+"', text.rstrip(_MARGIN).rpartition(b"\n")[2]):
                return "the bundle is cut short; copy or export it again"
            text = (b"\n" + text).partition(b"\nfacts")[0]
        if "snapshot" not in head or not isinstance(head.get("devices"), list):
            return "not a ktune snapshot"
        self._devices, self._text = head["devices"], text
        cuda_rows = head.get("cuda_devices")
        self._cuda_devices = cuda_rows if isinstance(cuda_rows, list) else []
        return None

    def _matches(self, params: Json) -> list[Json]:
        asked = {
            name: value if name == "data" else _as_size(value)
            for name, value in params.get("problem", {}).items()
        }
        # Only lines that hold the largest size, or else the kernel's name, are worth parsing.
        size = max((value for value in asked.values() if type(value) is int), default=0)
        mark = json.dumps(size or params.get("spec") or params["kernel"], ensure_ascii=False)
        lines = map(_parse, self._lines_with(mark.encode()))
        return [line for line in lines if _same_kernel(line, params) and _same_problem(line, asked)]

    def _lines_with(self, mark: bytes) -> list[bytes]:
        text, lines, end = self._text, [], 0
        while (at := text.find(mark, end)) >= 0:
            end = text.find(b"\n", at) + 1 or len(text)
            lines.append(text[text.rfind(b"\n", 0, at) + 1 : end])
        return lines

    def _device_meant(self, lines: list[Json], asked: Any) -> Json | None:
        is_cuda = any(line["device"].get("platform") == "CUDA" for line in lines)
        rows = self._cuda_devices if is_cuda else self._devices
        if isinstance(asked, dict):
            if asked.get("platform") != "CUDA" or asked.get("driver"):
                return asked
            return next((row for row in rows if is_one_model([row, asked])), asked)
        if asked is None:
            return _only(rows[:1] if is_cuda else [row for row in rows if row.get("default")])
        stored: list[Json] = [line["device"] for line in lines]
        for device in stored:
            if not device.get("platform") and device["name"] == asked:
                return device
        if not isinstance(asked, str) or re.fullmatch(r"\d\d?", asked):
            return _only([row for row in rows if row["index"] == int(asked)])
        if not (any(map(_has_no_spec, lines)) and named_devices(stored, asked)):
            stored = rows if named_devices(rows, asked) else stored
        if not (named := named_devices(stored, asked)):
            boards = [row | {"name": row.get("board", "")} for row in rows]
            named = named_devices(boards, asked)
            return rows[boards.index(named[0])] if is_one_model(named) else None
        if not is_one_model(named):
            return None
        here = (row for row in rows if is_one_model([row, named[0]]))
        return named[0] if stored is rows else next(here, named[0])

    def _on_device(self, lines: list[Json], asked: Any) -> Json | None:
        if device := self._device_meant(lines, asked):
            for line in lines:
                if identity(line["device"]) == identity(device):
                    return line
        return _only(list(filter(_has_no_spec, lines))) if asked is None else None


def _parse(line: bytes) -> Json:
    try:
        parsed = json.loads(line)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _only(rows: Sequence[Json]) -> Json | None:
    return rows[0] if len(rows) == 1 else None


def _has_no_spec(line: Json) -> bool:
    return not line["device"].get("platform") or line["answer"].get("checked_against") == "client"


def _as_size(value: Value) -> Value:
    """The whole number that 1e6, "2^20" or "1_000" stands for; else the value as it is."""
    if isinstance(value, str):
        if power := re.fullmatch(r"(\d{1,19})(?:\^|\*\*)(\d{1,2})", value):
            return int(pow(int(power[1]), int(power[2])))
        if re.fullmatch(r"\+?\d(_?\d){0,18}", value):
            return int(value)
        if re.fullmatch(r"\+?\d+(\.\d*)?([eE]\+?\d+)?", value) and float(value).is_integer():
            return int(float(value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _same_kernel(line: Json, params: Json) -> bool:
    if "spec" in params:
        return params["spec"] in line.get("specs", ())
    return bool(line.get("kernel") == params["kernel"] and line.get("latest", True))


def _same_problem(line: Json, asked: Json) -> bool:
    stored = line["problem"]

    def spelled(name: str, value: Value) -> str:
        return word(value).lower() if name in line.get("any_spelling", ()) else word(value)

    return stored.keys() - asked.keys() <= set(line.get("optional", ())) and all(
        name in stored
        and (value == stored[name] or spelled(name, value) == spelled(name, stored[name]))
        for name, value in asked.items()
    )
