"""Launches a kernel's tuned Plan on the application's own PyOpenCL queue.

axpy = Kernel(queue, "axpy", dtype="float")
axpy(x=x, y=y, alpha=2.5)    # n is the length of x and y
"""

from collections.abc import Sequence
from typing import Any

import pyopencl as cl
from pyopencl.array import Array

from ._bundle import BundledKernel
from ._daemon import KernelName
from ._errors import InputError
from ._kernels.images import image_sides
from ._kernels.kernel import MOST_PROGRAMS, Bound, TunedKernel
from ._kernels.opencl_launcher import Launcher, target_of
from ._kernels.plans import Offer
from ._kernels.recent import Recent
from ._values import Json, Problem, plain_values

__all__ = ["Kernel"]


class Kernel(TunedKernel[Launcher]):
    """A built-in, a registered Spec, a Spec file or a Bundle's, ready to launch on one queue.

    Making it looks the Config up, builds its programs and allocates its scratch buffers. With no
    daemon it needs the `ktune` program, and runs the snapshot's Config or else the default. One
    thread may use it at a time.

    Sizes that are not given are taken from the arrays and images of each call. The Plans and
    programs of recent sizes are kept, so it is cheap to go back to one.

    Attributes:
        answer: the Config in use, its `source`, and the `error` that kept a better one out.
    """

    def __init__(
        self,
        queue: cl.CommandQueue,
        kernel: KernelName | BundledKernel,
        problem: Problem | None = None,
        /,
        **entries: object,
    ) -> None:
        self._queue = queue
        self._programs: Recent[cl.Program] = Recent(MOST_PROGRAMS)
        super().__init__(kernel, target_of(queue.device), plain_values(problem, entries))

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
        for name in self._bindable:
            if isinstance(array := self._arguments[name], Array):
                after += array.events
        event = self._launcher.enqueue(self._bound, after or None)
        for name in self._written:
            if isinstance(array := self._arguments[name], Array):
                array.add_event(event)
        return event

    def _prepare(self, offer: Offer, problem: Json) -> Launcher:
        return Launcher(self._queue, offer.plan, self._build)

    def _build(self, source: str, options: str) -> cl.Program:
        if (program := self._programs.get((source, options))) is None:
            # In a list, because PyOpenCL would drop the quotes from a string.
            program = cl.Program(self._queue.context, source).build([options], [self._queue.device])
            self._programs.put((source, options), program)
        return program

    def _inspect(self, name: str, value: Any) -> Bound:
        if image := self._launcher.buffers[name].get("image"):
            return Bound(value, (image_sides(name, image, value), 0))
        if isinstance(value, Array):
            wanted = self._launcher.types[name]
            if not wanted.is_held_by(value.dtype):
                raise InputError(
                    f"{name} holds {wanted.name}, but the array's dtype is {value.dtype}"
                )
            if value.offset or not value.flags.c_contiguous:
                raise InputError(f"{name} must be in C order, with no gaps and no offset; copy it")
            return Bound(value.base_data, (value.shape, value.nbytes))
        if isinstance(value, cl.MemoryObjectHolder) and not isinstance(value, cl.Image):
            return Bound(value, (None, value.size))
        raise InputError(
            f"{name} must be a pyopencl.Buffer or a pyopencl.array.Array, "
            f"not {type(value).__name__}"
        )
