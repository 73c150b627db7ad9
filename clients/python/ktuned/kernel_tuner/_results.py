"""Kernel Tuner's results: a dict for each Config, and the cache file that holds them."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from .._files import replace_file
from .._tables import date_of
from .._values import Json, plain
from ._launch import Options
from ._space import COSTS, Point, Space

_FAILURES = ("InvalidConfig", "CompilationFailedConfig", "RuntimeFailedConfig", "ErrorConfig")


def result_of(config: Json, trial: Json) -> Json:
    """A Trial keeps its median alone, and not what it cost."""
    if trial["status"] == "ok":
        outcome = {"time": trial["time_us"] / 1e3, "times": [trial["time_us"] / 1e3]}
    else:
        built = trial["status"] != "build_failed"
        outcome = {
            "__error__": "RuntimeFailedConfig" if built else "CompilationFailedConfig",
            "evidence": f"{trial['status']}: {trial.get('evidence', '')}",
        }
    return config | outcome | dict.fromkeys(COSTS, 0) | {"timestamp": str(date_of(trial))}


def describe(result: Json, names: Iterable[str]) -> str:
    def entry(name: str) -> str:
        value = result[name]
        text = f"{value:.3f}" if isinstance(value, float) else value
        return f"{name}={text}{'ms' if name == 'time' else ''}"

    return ", ".join(entry(name) for name in names if name in result)


class Cache:
    """A cache file, which need not exist yet."""

    def __init__(self, given: Any, options: Options, device: Json, objective: str) -> None:
        name = os.fspath(given)
        self._path = Path(name if name.endswith(".json") else f"{name}.json")
        if not os.access(self._path.parent, os.W_OK):
            raise InputError(f"cache: cannot write in the folder of {self._path}")
        self._names = list(options.params)
        self._heading: Json = {
            "device_name": device.get("padded_name", device["name"]),
            "kernel_name": options.kernel_name,
            "problem_size": "callable" if callable(options.problem_size) else options.problem_size,
            "tune_params_keys": self._names,
            "tune_params": options.params,
            "objective": objective,
        }
        self._entries: dict[str, Json] = self._read() if self._path.exists() else {}

    def results(self, space: Space) -> dict[Point, Json]:
        """Those in `space`. A failure that ktune wrote is left out, as the kernel may be mended."""
        found = {}
        for entry in self._entries.values():
            point = space.find(entry)
            if point is None or "evidence" in entry:
                continue
            failures = [it for it in entry.values() if isinstance(it, str) and it in _FAILURES]
            found[point] = entry | space.config(point)
            if failures:
                found[point]["__error__"] = failures[0]
            elif not isinstance(entry.get("time"), int | float):
                raise InputError(
                    f"cache: {self._path} has no time for {describe(entry, self._names)}"
                )
        return found

    def save(self, results: Iterable[Json]) -> None:
        """Adds them to those that the file has."""
        for result in results:
            self._entries[",".join(str(result[name]) for name in self._names)] = result
        entries = ",\n".join(_json({key: entry})[1:-1] for key, entry in self._entries.items())
        # Kernel Tuner needs "cache" last, and just this ending, to append to the file.
        text = f'{_json(self._heading)[:-1]},\n"cache": {{\n{entries}}}\n}}'
        replace_file(self._path, text)

    def _read(self) -> dict[str, Json]:
        try:
            text = self._path.read_text(encoding="utf-8-sig").strip()
            # A tuning that was cut short has left the file open.
            content = json.loads(text.rstrip(",") + "}}" if text.endswith((",", "{")) else text)
            entries = {key: dict(entry) for key, entry in content.pop("cache").items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"cache: {self._path} is no cache file: {error}") from None
        own = json.loads(_json(self._heading))
        for field in ("device_name", "kernel_name", "problem_size", "tune_params_keys"):
            theirs = content.get(field, own[field])
            if np.ravel(theirs).tolist() != np.ravel(own[field]).tolist():
                raise InputError(f"cache: {self._path} has the {field} {theirs}, not {own[field]}")
        values = content.get("tune_params", {})
        merged = {
            name: list(dict.fromkeys(values.get(name, []) + listed))
            for name, listed in own["tune_params"].items()
        }
        self._heading = own | content | {"tune_params": merged}
        return entries


def _json(value: object) -> str:
    return json.dumps(
        value, default=lambda it: it.tolist() if hasattr(it, "tolist") else plain("cache", it)
    )
