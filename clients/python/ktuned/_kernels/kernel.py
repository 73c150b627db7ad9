"""What the Kernels of OpenCL and CUDA share: finding a Plan, and keeping the caller's arguments."""

import abc
from typing import Any, Generic, TypeVar

import numpy as np

from .._answer import Answer
from .._daemon import KernelName
from .._errors import Error, InputError
from .._lookup import shared_client
from .._values import Json, Problem, plain_values
from .plans import Offer, offers
from .types import PlanArguments

_Launcher = TypeVar("_Launcher", bound=PlanArguments)


class TunedKernel(abc.ABC, Generic[_Launcher]):
    answer: Answer
    _seen: Answer
    _launcher: _Launcher

    def __init__(self, kernel: KernelName, device: Json, problem: Json) -> None:
        self._kernel = kernel
        self._device = device
        self._client = shared_client()
        self._arguments: dict[str, Any] = {}
        self._load(problem)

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

    @abc.abstractmethod
    def _prepare(self, offer: Offer, problem: Json) -> _Launcher:
        """Builds the Plan. Raises Error if it cannot be used."""

    @abc.abstractmethod
    def _set_scalar(self, name: str, value: Any) -> None: ...

    @abc.abstractmethod
    def _set_buffer(self, name: str, value: Any) -> None: ...

    def _load(self, problem: Json) -> None:
        failure = None
        for offer in offers(self._client, self._kernel, problem, self._device):
            try:
                self._launcher = self._prepare(offer, problem)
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

    def _take(self, arguments: dict[str, Any]) -> None:
        """Sets these, and after a change of Plan the earlier ones too."""
        if self._unbound:
            arguments = self._arguments | arguments
        for name, value in arguments.items():
            if name in self._unbound or not self._is_set_to(name, value):
                self._set(name, value)
        if self._unbound:
            missing = ", ".join(name for name in self._bindable if name in self._unbound)
            raise InputError(f"pass the buffer{'s' * (len(self._unbound) > 1)} {missing}")

    def _set(self, name: str, value: Any) -> None:
        if name in self._launcher.scalars:
            self._set_scalar(name, value)
        elif name in self._bindable:
            self._set_buffer(name, value)
        else:
            names = ", ".join(self._bindable + self._launcher.scalars)
            raise InputError(f'no argument "{name}"; there are {names}')
        self._arguments[name] = value
        self._unbound.discard(name)

    def _is_set_to(self, name: str, value: object) -> bool:
        """A list of lanes may have been changed in place, so it never is."""
        unchanging = name in self._bindable or isinstance(value, int | float)
        return unchanging and name in self._arguments and self._arguments[name] is value
