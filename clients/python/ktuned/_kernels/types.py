"""The types of a Plan's buffers and scalars, as NumPy knows them."""

import abc
import re
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import InputError
from .._values import NUMPY_NAMES, Json


class Type:
    """A scalar or vector type. NumPy has no bfloat16, so its lanes are held as their bits."""

    def __init__(self, name: str) -> None:
        lane, count = re.findall(r"([a-z]+)(\d*)", name.replace("bfloat16", "ushort"))[0]
        self._is_bfloat = name.startswith("bfloat16")
        self.name = name
        self.lane = np.dtype(NUMPY_NAMES[lane])
        self.lanes = int(count or 1)
        letter = {"long": "q", "ulong": "Q"}.get(lane, self.lane.char)
        padding = self.lane.itemsize if self.lanes == 3 else 0
        self._layout = struct.Struct(f"={self.lanes}{letter}{padding}x")
        self.size_bytes = self._layout.size
        stored = self.size_bytes // self.lane.itemsize
        self.dtype: np.dtype[Any] = self.lane if stored == 1 else np.dtype((self.lane, (stored,)))

    def is_held_by(self, dtype: np.dtype[Any]) -> bool:
        """Whether an array of that dtype can be a buffer of this type."""
        if self._is_bfloat and dtype.name == "bfloat16":
            return True
        return bool((dtype[0] if dtype.names else dtype) == self.lane)

    def to_bytes(self, what: str, value: Any) -> bytes:
        """One number fills every lane. Raises InputError for one that the type cannot hold."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        numbers = value if isinstance(value, list | tuple) else [value] * self.lanes
        if len(numbers) != self.lanes:
            raise InputError(f"{what} is a {self.name}, and cannot take {len(numbers)} values")
        try:
            if self._is_bfloat:
                words = (struct.unpack("=I", struct.pack("=f", each))[0] for each in numbers)
                numbers = [(bits + 0x7FFF + (bits >> 16 & 1)) >> 16 for bits in words]
            elif self.lane.kind != "f":
                numbers = [int(each) if each == int(each) else each for each in numbers]
            return self._layout.pack(*numbers)
        except (struct.error, OverflowError, TypeError, ValueError):
            raise InputError(f"{what} is a {self.name}, and cannot hold {value!r:.80}") from None


class Struct:
    """One of a Plan's `structs`, or with no fields, raw bytes."""

    def __init__(self, layout: Json, known: Mapping[str, "Struct"]) -> None:
        self.name: str = layout["name"]
        self.size_bytes: int = layout["size_bytes"]
        self._fields = {
            field["name"]: (known.get(field["type"]) or Type(field["type"]), field)
            for field in layout["fields"]
        }
        self.dtype: np.dtype[Any] = np.dtype(
            {
                "names": list(self._fields),
                "formats": [
                    np.dtype((kind.dtype.base, (*field["shape"], *kind.dtype.shape)))
                    for kind, field in self._fields.values()
                ],
                "offsets": [field["offset"] for _, field in self._fields.values()],
                "itemsize": self.size_bytes,
            }
        )

    def is_held_by(self, dtype: np.dtype[Any]) -> bool:
        """Plain bytes do too. A field may hold its numbers as an array or as a PyOpenCL vector."""
        if not dtype.names:
            return bool(dtype == np.uint8)
        held: Mapping[str, Any] = dtype.fields or {}
        return dtype.itemsize == self.size_bytes and all(
            name in held
            and held[name][1] == field["offset"]
            and kind.is_held_by(held[name][0].base)
            for name, (kind, field) in self._fields.items()
        )

    def to_bytes(self, what: str, value: Any, start: bytes = b"") -> bytes:
        """From bytes, a NumPy record, or a dict of the fields that differ from `start`."""
        if isinstance(value, Mapping) and self._fields:
            packed = bytearray(start or self.size_bytes)
            for name, given in value.items():
                if name not in self._fields:
                    names = ", ".join(self._fields)
                    raise InputError(f'{what} has no field "{name}"; there are {names}')
                kind, field = self._fields[name]
                _store(packed, field["offset"], kind, field["shape"], f"{what}.{name}", given)
            return bytes(packed)
        if isinstance(value, np.ndarray | np.generic):
            if self._fields and not self.is_held_by(value.dtype):
                raise InputError(f"{what} is a {self.name}, whose dtype is {self.dtype}")
            value = value.tobytes()
        if isinstance(value, bytes | bytearray) and len(value) == self.size_bytes:
            return bytes(value)
        others = "a dict, a NumPy record or " if self._fields else ""
        raise InputError(f"{what} takes {others}{self.size_bytes} bytes, not {value!r:.80}")


def _store(
    packed: bytearray, offset: int, kind: Type | Struct, shape: list[int], what: str, value: Any
) -> None:
    """A list has an entry for each item of an array, and anything else stands for them all."""
    if shape:
        items = value if isinstance(value, list | tuple | np.ndarray) else [value] * shape[0]
        if len(items) != shape[0]:
            raise InputError(f"{what} has {shape[0]} items, not {len(items)}")
        step = kind.size_bytes * int(np.prod(shape[1:]))
        for index, item in enumerate(items):
            _store(packed, offset + index * step, kind, shape[1:], f"{what}[{index}]", item)
        return
    span = slice(offset, offset + kind.size_bytes)
    if isinstance(kind, Struct):
        packed[span] = kind.to_bytes(what, value, bytes(packed[span]))
    else:
        packed[span] = kind.to_bytes(what, value)


def read_types(plan: Json) -> dict[str, Type | Struct]:
    """The type of each buffer and scalar, by its name."""
    structs: dict[str, Struct] = {}
    for layout in plan.get("structs", ()):
        structs[layout["name"]] = Struct(layout, structs)

    def type_of(entry: Json) -> Type | Struct:
        if entry["type"] == "bytes":
            size_bytes = len(entry["bytes"]) // 2
            return Struct({"name": "bytes", "size_bytes": size_bytes, "fields": []}, {})
        return structs.get(entry["type"]) or Type(entry["type"])

    return {entry["name"]: type_of(entry) for entry in plan["buffers"] + plan["scalars"]}


class PlanArguments:
    """The buffers and scalars of a Plan, for a launcher of either language."""

    def __init__(self, plan: Json) -> None:
        self.buffers = {buffer["name"]: buffer for buffer in plan["buffers"]}
        self.scalars = [scalar["name"] for scalar in plan["scalars"]]
        self.types = read_types(plan)
        self.sizes: dict[str, Json] = plan.get("sizes", {})
        self.scratch_bytes = sum(
            self.size_bytes(name) for name, it in self.buffers.items() if it["role"] == "scratch"
        )
        self._starts = {scalar["name"]: constant_bytes(scalar) for scalar in plan["scalars"]}
        self._cleared = [name for name, it in self.buffers.items() if it["clear"] and it["size"]]

    def size_bytes(self, name: str) -> int:
        return int(self.buffers[name]["size"] * self.types[name].size_bytes)

    def scalar_bytes(self, name: str, value: object) -> bytes:
        kind = self.types[name]
        if isinstance(kind, Struct):
            return kind.to_bytes(name, value, self._starts[name])
        return kind.to_bytes(name, value)


class PlanLauncher(PlanArguments, abc.ABC):
    @abc.abstractmethod
    def set_buffer(self, name: str, memory: Any) -> None: ...

    @abc.abstractmethod
    def set_scalar(self, name: str, value: object) -> None: ...


def constant_bytes(entry: Json) -> bytes:
    """The value that a Plan gives a scalar or an argument."""
    if "bytes" in entry:
        return bytes.fromhex(entry["bytes"])
    return Type(entry["type"]).to_bytes("an argument", entry["value"])
