"""A Plan that is ready to be enqueued again and again with PyOpenCL."""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ._errors import Error, InputError
from ._values import NUMPY_NAMES, Json


class Type:
    """An OpenCL scalar or vector type."""

    def __init__(self, name: str) -> None:
        lane, count = re.findall(r"([a-z]+)(\d*)", name)[0]
        self.name = name
        self.lane = np.dtype(NUMPY_NAMES[lane])
        self.lanes = int(count or 1)
        letter = {"long": "q", "ulong": "Q"}.get(lane, self.lane.char)
        padding = self.lane.itemsize if self.lanes == 3 else 0
        self._layout = struct.Struct(f"={self.lanes}{letter}{padding}x")
        self.size_bytes = self._layout.size

    def to_bytes(self, what: str, value: Any) -> bytes:
        """One number fills every lane. Raises InputError for one that the type cannot hold."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        numbers = value if isinstance(value, list | tuple) else [value] * self.lanes
        if len(numbers) != self.lanes:
            raise InputError(f"{what} is a {self.name}, and cannot take {len(numbers)} values")
        try:
            if self.lane.kind != "f":
                numbers = [int(each) if each == int(each) else each for each in numbers]
            return self._layout.pack(*numbers)
        except (struct.error, OverflowError, TypeError, ValueError):
            raise InputError(f"{what} is a {self.name}, and cannot hold {value!r:.80}") from None


class Launcher:
    """Each launch has a kernel object of its own, so that arguments are set only when they change.

    Scalars start at the Plan's values, and all but the scratch buffers unbound.
    """

    def __init__(
        self, queue: cl.CommandQueue, plan: Json, build: Callable[[str, str], cl.Program]
    ) -> None:
        self.buffers = {buffer["name"]: buffer for buffer in plan["buffers"]}
        self.scalars = [scalar["name"] for scalar in plan["scalars"]]
        self.types = {
            each["name"]: Type(each["type"]) for each in plan["buffers"] + plan["scalars"]
        }
        self._queue = queue
        self._slots: dict[str, list[tuple[cl.Kernel, int]]] = defaultdict(list)
        self._memory: dict[str, Any] = {}
        self._cleared = [name for name, it in self.buffers.items() if it["clear"] and it["size"]]
        self._chained = bool(
            queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        )
        self._has_scratch = any(it["role"] == "scratch" for it in self.buffers.values())
        self._scratch_free: cl.Event | None = None
        try:
            programs = [build(each["source"], each["options"]) for each in plan["programs"]]
            self._launches = [self._prepare(programs, launch) for launch in plan["launches"]]
            for scalar in plan["scalars"]:
                self.set_scalar(scalar["name"], scalar["value"])
            for name, buffer in self.buffers.items():
                if buffer["role"] == "scratch":
                    size_bytes = max(self.size_bytes(name), 1)
                    self.set_buffer(
                        name, cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size_bytes)
                    )
        except cl.Error as error:
            raise Error(str(error)) from None

    def size_bytes(self, name: str) -> int:
        return int(self.buffers[name]["size"] * self.types[name].size_bytes)

    def set_buffer(self, name: str, memory: Any) -> None:
        self._memory[name] = memory
        for kernel, place in self._slots[name]:
            kernel.set_arg(place, memory)

    def set_scalar(self, name: str, value: object) -> None:
        packed = self.types[name].to_bytes(name, value)
        for kernel, place in self._slots[name]:
            kernel.set_arg(place, packed)

    def enqueue(self, after: Sequence[cl.Event] | None) -> cl.Event:
        """The clears and launches run in order, on an out-of-order queue too.

        The caller cannot know that two runs share scratch buffers, so those are kept in order.
        """
        if self._scratch_free is not None:
            after = [*(after or ()), self._scratch_free]
        event = self._enqueue_commands(after)
        if self._chained and self._has_scratch:
            self._scratch_free = event
        return event

    def _enqueue_commands(self, after: Sequence[cl.Event] | None) -> cl.Event:
        queue, event = self._queue, None
        for name in self._cleared:
            zero = np.zeros(self.types[name].size_bytes, np.uint8)
            event = cl.enqueue_fill_buffer(
                queue, self._memory[name], zero, 0, self.size_bytes(name), after
            )
            after = [event] if self._chained else None
        for kernel, extent, local in self._launches:
            event = cl.enqueue_nd_range_kernel(queue, kernel, extent, local, None, after)
            after = [event] if self._chained else None
        return cl.enqueue_marker(queue, after) if event is None else event

    def _prepare(
        self, programs: list[cl.Program], launch: Json
    ) -> tuple[cl.Kernel, tuple[int, ...], tuple[int, ...] | None]:
        kernel = cl.Kernel(programs[launch["program"]], launch["kernel"])
        if kernel.num_args != len(launch["args"]):
            raise Error(
                f'kernel "{launch["kernel"]}" takes {kernel.num_args} arguments, '
                f"but its `args` has {len(launch['args'])}"
            )
        for place, argument in enumerate(launch["args"]):
            match argument:
                case {"buffer": name} | {"scalar": name}:
                    self._slots[name].append((kernel, place))
                case {"local_bytes": size_bytes}:
                    local: Any = cl.LocalMemory(max(size_bytes, 1))  # PyOpenCL's types omit it.
                    kernel.set_arg(place, local)
                case _:
                    constant = Type(argument["type"]).to_bytes("an argument", argument["value"])
                    kernel.set_arg(place, constant)
        return kernel, tuple(launch["global"]), tuple(launch["local"] or ()) or None
