"""Launches a kernel's tuned Plan on the application's own PyOpenCL queue.

axpy = Kernel(queue, "axpy", n=n, dtype="float")
axpy(x=x, y=y, alpha=2.5)
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from ._answer import Answer
from ._daemon import KernelName
from ._errors import Error, InputError
from ._launcher import Launcher
from ._lookup import shared_client
from ._plans import offers
from ._types import require_image
from ._values import Json, Problem, opencl_identity, plain_values

__all__ = ["Kernel"]


class Kernel:
    """A built-in, a registered Spec or a Spec file, ready to launch on one queue.

    Making it looks the Config up, builds its programs and allocates its scratch buffers. With no
    daemon it needs `ktune` on PATH, and runs the snapshot's Config or else the default. One thread
    may use it at a time.

    Attributes:
        answer: the Config in use, its `source`, and the `error` that kept a better one out.
    """

    answer: Answer
    _seen: Answer

    def __init__(
        self,
        queue: cl.CommandQueue,
        kernel: KernelName,
        problem: Problem | None = None,
        /,
        **entries: object,
    ) -> None:
        self._queue = queue
        self._kernel = kernel
        self._client = shared_client()
        self._programs: dict[tuple[str, str], cl.Program] = {}
        self._arguments: dict[str, Any] = {}
        self._load(plain_values(problem, entries))

    def __call__(
        self, /, *, wait_for: Sequence[cl.Event] | None = None, **arguments: object
    ) -> cl.Event:
        """Enqueues the Plan, and does not wait for it.

        Arguments go by their names in the Spec, and stay set. A buffer is a `pyopencl.Buffer` or a
        `pyopencl.array.Array`, and an image a `pyopencl.Image`. A vector scalar takes one number
        for each lane. A struct takes a dict of the fields that differ from the Spec's value, a
        NumPy record or bytes.
        """
        if self._unbound:
            arguments = self._arguments | arguments
        for name, value in arguments.items():
            self._set(name, value)
        if self._unbound:
            raise InputError(f"pass the buffer{'s' * (len(self._unbound) > 1)} {self._missing()}")
        after = [*(wait_for or ())]
        for array in self._arrays.values():
            after += array.events
        event = self._launcher.enqueue(after or None)
        for name in self._written:
            if name in self._arrays:
                self._arrays[name].add_event(event)
        return event

    def refresh(self, problem: Problem | None = None, /, **entries: object) -> bool:
        """Takes up the present Answer, and returns whether the Config changed.

        Nothing else changes it. Given a Problem, turns to that, and keeps the arguments.
        """
        before = self.answer
        if problem is not None or entries:
            self._load(plain_values(problem, entries))
        elif (present := self._client.ask(self._query)) is not self._seen:
            if present == self._seen and present.source == self._seen.source:
                self._seen = present
            else:
                self._load(self._problem)
        return self.answer != before

    def size_bytes(self, buffer: str) -> int:
        """The least size of one of the Spec's buffers for this Problem."""
        if buffer not in self._launcher.buffers:
            raise InputError(f'no buffer "{buffer}"; there are {", ".join(self._launcher.buffers)}')
        return self._launcher.size_bytes(buffer)

    def dtype(self, name: str) -> np.dtype[Any]:
        """The dtype of a scalar, or of a buffer's element. A struct's has the device's padding."""
        if name not in self._launcher.types:
            raise InputError(f'no argument "{name}"; there are {", ".join(self._launcher.types)}')
        return self._launcher.types[name].dtype

    def _load(self, problem: Json) -> None:
        device = opencl_identity(self._queue.device)
        failure = None
        for offer in offers(self._client, self._kernel, problem, device):
            try:
                self._launcher = Launcher(self._queue, offer.plan, self._build)
                break
            except Error as error:
                failure = Error(f"the {offer.answer.source} Config cannot be used: {error}")
        else:
            raise failure or Error("there is no Plan")
        self.answer = Answer(offer.answer.json, failure) if failure else offer.answer
        self._problem, self._query, self._seen = problem, offer.query, offer.seen
        roles = {name: buffer["role"] for name, buffer in self._launcher.buffers.items()}
        self._bindable = [name for name, role in roles.items() if role != "scratch"]
        self._written = [name for name, role in roles.items() if role in ("out", "inout")]
        self._unbound = {*self._bindable, *self._arguments}
        self._arrays: dict[str, Array] = {}

    def _build(self, source: str, options: str) -> cl.Program:
        if (source, options) not in self._programs:
            # In a list, because PyOpenCL would drop the quotes from a string.
            program = cl.Program(self._queue.context, source).build([options], [self._queue.device])
            self._programs[source, options] = program
        return self._programs[source, options]

    def _missing(self) -> str:
        return ", ".join(name for name in self._bindable if name in self._unbound)

    def _set(self, name: str, value: Any) -> None:
        if name not in self._unbound and self._is_set_to(name, value):
            return
        if name in self._launcher.scalars:
            self._launcher.set_scalar(name, value)
        elif name in self._bindable:
            self._launcher.set_buffer(name, self._memory(name, value))
            self._arrays.pop(name, None)
            if isinstance(value, Array):
                self._arrays[name] = value
        else:
            names = ", ".join(self._bindable + self._launcher.scalars)
            raise InputError(f'no argument "{name}"; there are {names}')
        self._arguments[name] = value
        self._unbound.discard(name)

    def _is_set_to(self, name: str, value: object) -> bool:
        """A list of lanes may have been changed in place, so it never is."""
        unchanging = name in self._bindable or isinstance(value, int | float)
        return unchanging and name in self._arguments and self._arguments[name] is value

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
        if size_bytes < self.size_bytes(name):
            raise InputError(
                f"{name} has {size_bytes} bytes, and the Problem needs {self.size_bytes(name)}"
            )
        return memory
