"""Launches a kernel's tuned Plan on the application's own PyOpenCL queue.

axpy = Kernel(queue, "axpy", n=n, dtype="float")
axpy(x=x, y=y, alpha=2.5)
"""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl
from pyopencl.array import Array

from ._daemon import KernelName
from ._errors import InputError
from ._kernels.images import require_image
from ._kernels.kernel import TunedKernel
from ._kernels.opencl_launcher import Launcher
from ._kernels.plans import Offer
from ._values import Json, Problem, opencl_identity, plain_values

__all__ = ["Kernel"]


class Kernel(TunedKernel[Launcher]):
    """A built-in, a registered Spec or a Spec file, ready to launch on one queue.

    Making it looks the Config up, builds its programs and allocates its scratch buffers. With no
    daemon it needs `ktune` on PATH, and runs the snapshot's Config or else the default. One thread
    may use it at a time.

    Attributes:
        answer: the Config in use, its `source`, and the `error` that kept a better one out.
    """

    def __init__(
        self,
        queue: cl.CommandQueue,
        kernel: KernelName,
        problem: Problem | None = None,
        /,
        **entries: object,
    ) -> None:
        self._queue = queue
        self._programs: dict[tuple[str, str], cl.Program] = {}
        self._arrays: dict[str, Array] = {}
        super().__init__(kernel, opencl_identity(queue.device), plain_values(problem, entries))

    def __call__(
        self, /, *, wait_for: Sequence[cl.Event] | None = None, **arguments: object
    ) -> cl.Event:
        """Enqueues the Plan, and does not wait for it.

        Arguments go by their names in the Spec, and stay set. A buffer is a `pyopencl.Buffer` or a
        `pyopencl.array.Array`, and an image a `pyopencl.Image`. A vector scalar takes one number
        for each lane. A struct takes a dict of the fields that differ from the Spec's value, a
        NumPy record or bytes.
        """
        self._take(arguments)
        after = [*(wait_for or ())]
        for array in self._arrays.values():
            after += array.events
        event = self._launcher.enqueue(after or None)
        for name in self._written:
            if name in self._arrays:
                self._arrays[name].add_event(event)
        return event

    def _prepare(self, offer: Offer, problem: Json) -> Launcher:
        return Launcher(self._queue, offer.plan, self._build)

    def _build(self, source: str, options: str) -> cl.Program:
        if (source, options) not in self._programs:
            # In a list, because PyOpenCL would drop the quotes from a string.
            program = cl.Program(self._queue.context, source).build([options], [self._queue.device])
            self._programs[source, options] = program
        return self._programs[source, options]

    def _set_scalar(self, name: str, value: Any) -> None:
        self._launcher.set_scalar(name, value)

    def _set_buffer(self, name: str, value: Any) -> None:
        self._launcher.set_buffer(name, self._memory(name, value))
        self._arrays.pop(name, None)
        if isinstance(value, Array):
            self._arrays[name] = value

    def _memory(self, name: str, value: Any) -> Any:
        wanted = self._launcher.types[name]
        if image := self._launcher.buffers[name].get("image"):
            require_image(name, image, value)
            return value
        if isinstance(value, Array):
            if not wanted.is_held_by(value.dtype):
                raise InputError(
                    f"{name} holds {wanted.name}, but the array's dtype is {value.dtype}"
                )
            if value.offset or not value.flags.c_contiguous:
                raise InputError(f"{name} must be in C order, with no gaps and no offset; copy it")
            memory, size_bytes = value.base_data, value.nbytes
        elif isinstance(value, cl.MemoryObjectHolder) and not isinstance(value, cl.Image):
            memory, size_bytes = value, value.size
        else:
            raise InputError(
                f"{name} must be a pyopencl.Buffer or a pyopencl.array.Array, "
                f"not {type(value).__name__}"
            )
        self._launcher.require_size(name, size_bytes)
        return memory
