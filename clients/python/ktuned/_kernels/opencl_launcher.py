"""A Plan that is ready to be enqueued again and again with PyOpenCL."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from .._errors import Error
from .._values import Json, opencl_identity
from .images import image_format
from .kernel import Bound
from .planners import Target
from .types import PlanLauncher, constant_bytes

_Sides = tuple[int, ...] | None


class Launcher(PlanLauncher):
    """Each launch has a kernel object of its own, so that arguments are set only when they change.

    Scalars start at the Plan's values, and all but the scratch buffers unbound. It does not
    keep the caller's buffers alive, since it may lie idle for long.
    """

    def __init__(
        self, queue: cl.CommandQueue, plan: Json, build: Callable[[str, str], cl.Program]
    ) -> None:
        super().__init__(plan)
        self._samplers: list[cl.Sampler] = []
        self._queue = queue
        self._slots: dict[str, list[tuple[cl.Kernel, int]]] = defaultdict(list)
        self._scratch: dict[str, Any] = {}
        self._chained = bool(
            queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        )
        self._scratch_free: cl.Event | None = None
        try:
            programs = [build(each["source"], each["options"]) for each in plan["programs"]]
            self._launches = [self._prepare(programs, launch) for launch in plan["launches"]]
            for name, packed in self._starts.items():
                self._set(name, packed)
            for name, buffer in self.buffers.items():
                if buffer["role"] == "scratch":
                    self._scratch[name] = self._allocate(name)
                    self.set_buffer(name, self._scratch[name])
        except cl.Error as error:
            raise Error(str(error)) from None

    def set_buffer(self, name: str, memory: Any) -> None:
        self._set(name, memory)

    def set_scalar(self, name: str, value: object) -> None:
        self._set(name, self.scalar_bytes(name, value))

    def enqueue(self, bound: Mapping[str, Bound], after: Sequence[cl.Event] | None) -> cl.Event:
        """The clears and launches run in order, on an out-of-order queue too.

        The caller cannot know that two runs share scratch buffers, so those are kept in order.
        """
        if self._scratch_free is not None:
            after = [*(after or ()), self._scratch_free]
        event = self._enqueue_commands(bound, after)
        if self._chained and self._scratch:
            self._scratch_free = event
        return event

    def _enqueue_commands(
        self, bound: Mapping[str, Bound], after: Sequence[cl.Event] | None
    ) -> cl.Event:
        queue, event = self._queue, None
        for name in self._cleared:
            memory = bound[name].memory if name in bound else self._scratch[name]
            event = self._clear(name, memory, after)
            after = [event] if self._chained else None
        for kernel, extent, local, offset in self._launches:
            event = cl.enqueue_nd_range_kernel(queue, kernel, extent, local, offset, after)
            after = [event] if self._chained else None
        return cl.enqueue_marker(queue, after) if event is None else event

    def _set(self, name: str, value: Any) -> None:
        for kernel, place in self._slots[name]:
            kernel.set_arg(place, value)

    def _allocate(self, name: str) -> cl.Buffer | cl.Image:
        context, flags = self._queue.context, cl.mem_flags.READ_WRITE
        if image := self.buffers[name].get("image"):
            description = cl.ImageDescriptor()
            description.image_type = getattr(cl.mem_object_type, f"IMAGE{len(image['extent'])}D")
            description.shape = tuple(image["extent"])
            return cl.Image(context, flags, image_format(image), desc=description)
        return cl.Buffer(context, flags, max(self.size_bytes(name), 1))

    def _clear(self, name: str, memory: Any, after: Sequence[cl.Event] | None) -> cl.Event:
        queue = self._queue
        if image := self.buffers[name].get("image"):
            region = tuple(image["extent"])
            black = np.zeros(4, np.uint32)
            return cl.enqueue_fill_image(queue, memory, black, (0,) * len(region), region, after)
        # A pattern's size is a power of two, which a struct's need not be.
        zero = np.zeros(math.gcd(self.types[name].size_bytes, 128), np.uint8)
        return cl.enqueue_fill_buffer(queue, memory, zero, 0, self.size_bytes(name), after)

    def _sampler(self, argument: Json) -> cl.Sampler:
        address = getattr(cl.addressing_mode, argument["address"].upper())
        filtering = getattr(cl.filter_mode, argument["filter"].upper())
        sampler = cl.Sampler(self._queue.context, argument["normalized"], address, filtering)
        self._samplers.append(sampler)  # A kernel object does not keep its arguments alive.
        return sampler

    def _prepare(
        self, programs: list[cl.Program], launch: Json
    ) -> tuple[cl.Kernel, tuple[int, ...], _Sides, _Sides]:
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
                case {"null": _}:
                    kernel.set_arg(place, None)
                case {"sampler": _}:
                    kernel.set_arg(place, self._sampler(argument))
                case _:
                    kernel.set_arg(place, constant_bytes(argument))
        group, offset = (tuple(launch.get(key) or ()) or None for key in ("local", "offset"))
        return kernel, tuple(launch["global"]), group, offset


def target_of(device: cl.Device) -> Target:
    """With the limits that tuner/opencl/devices.cpp reads."""
    kinds = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
    sides = [0, 0]
    if device.image_support:
        sides[0] = min(device.image2d_max_width, device.image2d_max_height)
        sides[1] = min(
            device.image3d_max_width, device.image3d_max_height, device.image3d_max_depth
        )
    identity = opencl_identity(device)
    limits = {
        "type": next((word for bit, word in kinds.items() if device.type & bit), "accelerator"),
        "max_work_group_size": device.max_work_group_size,
        "max_work_item_sizes": [*device.max_work_item_sizes, 1, 1][:3],
        "local_mem_size": device.local_mem_size,
        "global_mem_size": device.global_mem_size,
        "max_alloc_size": device.max_mem_alloc_size,
        "fp64": device.double_fp_config != 0,
        "extensions": device.extensions.split(),
        "max_image_sides": sides,
    }
    return Target(identity, {"device": identity | limits})
