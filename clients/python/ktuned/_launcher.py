"""A Plan that is ready to be enqueued again and again with PyOpenCL."""

import re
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
        self.size_bytes = self.lane.itemsize * (4 if self.lanes == 3 else self.lanes)

    def to_bytes(self, what: str, value: Any) -> bytes:
        """One number fills every lane. Raises InputError for one that the type cannot hold."""
        numbers = np.asarray(value, dtype=object).ravel().tolist()
        if len(numbers) not in (1, self.lanes):
            raise InputError(f"{what} is a {self.name}, and cannot take {len(numbers)} values")
        numbers = [each.item() if isinstance(each, np.generic) else each for each in numbers]
        if not all(map(self._holds, numbers)):
            raise InputError(f"{what} is a {self.name}, and cannot hold {value!r:.80}")
        lanes = np.array(numbers * (self.lanes // len(numbers)), self.lane)
        return lanes.tobytes().ljust(self.size_bytes, b"\0")

    def _holds(self, number: object) -> bool:
        if not isinstance(number, int | float):
            return False
        if self.lane.kind == "f":
            return not float(np.finfo(self.lane).max) < abs(number) < float("inf")
        limits = np.iinfo(self.lane)
        return limits.min <= number <= limits.max and number == int(number)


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
        """The clears and launches run in order, on an out-of-order queue too."""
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
