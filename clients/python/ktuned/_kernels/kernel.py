"""What the Kernels of OpenCL and CUDA share: their Plans, and the caller's arguments."""

import abc
import dataclasses
import warnings
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .._answer import Answer
from .._bundle import BundledKernel
from .._daemon import KernelName
from .._errors import Error, InputError
from .._lookup import Client, shared_client
from .._values import Json, Problem, plain_values
from .planners import Target
from .plans import Offer, offers
from .recent import Recent
from .sizes import Extent, check, has_open_sizes, settle
from .types import PlanArguments, PlanLauncher

_Launcher = TypeVar("_Launcher", bound=PlanLauncher)

MOST_PROGRAMS = 64
_MOST_PLANS = 64
_MOST_IDLE_SCRATCH_BYTES = 256 << 20


class Bound(NamedTuple):
    """An argument that has its buffer's type and layout."""

    memory: Any
    extent: Extent


@dataclasses.dataclass
class _Kept(Generic[_Launcher]):
    offer: Offer
    answer: Answer
    launcher: _Launcher | None  # None once its scratch buffers are freed.


class TunedKernel(abc.ABC, Generic[_Launcher]):
    answer: Answer
    _launcher: _Launcher

    def __init__(self, kernel: KernelName | BundledKernel, device: Target, problem: Json) -> None:
        self._client: Client
        self._kernel: KernelName
        if isinstance(kernel, BundledKernel):
            self._client, self._kernel = kernel
        else:
            self._client, self._kernel = shared_client(), kernel
        self._device = device
        self._plans: Recent[_Kept[_Launcher]] = Recent(_MOST_PLANS)
        # The Problem to run, by the given one and the extents of the arguments.
        self._problems: Recent[Json] = Recent(16 * _MOST_PLANS)
        self._arguments: dict[str, Any] = {}
        self._bound: dict[str, Bound] = {}
        self._give(problem)
        roles = {name: buffer["role"] for name, buffer in self._launcher.buffers.items()}
        self._bindable = [name for name, role in roles.items() if role != "scratch"]
        self._written = [name for name, role in roles.items() if role in ("out", "inout")]

    @property
    def sizes(self) -> dict[str, int]:
        """The sizes in use, whether they were given, taken from the arrays or left at defaults."""
        return {name: size["value"] for name, size in self._launcher.sizes.items()}

    def refresh(self, problem: Problem | None = None, /, **entries: object) -> bool:
        """Takes up the present Answer, and returns whether the Config changed.

        Given a Problem, turns to that, and keeps the arguments. While the sizes stay the same,
        nothing else changes the Config.
        """
        before = self.answer
        if problem is not None or entries:
            self._give(plain_values(problem, entries))
        else:
            self._turn_to(self._problem)
        return self.answer is not before and self.answer.config != before.config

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
    def _inspect(self, name: str, value: Any) -> Bound:
        """Raises InputError if it cannot be that buffer, whatever the sizes are."""

    def _give(self, problem: Json) -> None:
        self._given_plan = self._turn_to(problem).offer.plan
        self._given, self._given_key = problem, frozenset(problem.items())
        self._is_ready = False

    def _turn_to(self, problem: Json) -> _Kept[_Launcher]:
        key = frozenset(problem.items())
        kept = self._plans.get(key)
        if kept is None or not self._is_current(kept):
            kept = self._plans.put(key, self._load(problem))
            self._free_idle_scratch()
        if kept.launcher is None:
            kept.launcher = self._prepare(kept.offer, problem)
            self._free_idle_scratch()
        if kept.launcher is not getattr(self, "_launcher", None):
            self._launcher, self._is_ready = kept.launcher, False
        self.answer, self._problem = kept.answer, problem
        return kept

    def _is_current(self, kept: _Kept[_Launcher]) -> bool:
        seen, present = kept.offer.seen, self._client.ask(kept.offer.query)
        if present is not seen:
            if present != seen or present.source != seen.source:
                return False
            kept.offer = kept.offer._replace(seen=present)
        return True

    def _load(self, problem: Json) -> _Kept[_Launcher]:
        failure = None
        for offer in offers(self._client, self._kernel, problem, self._device):
            try:
                launcher = self._prepare(offer, problem)
            except Error as error:
                failure = Error(f"the {offer.answer.source} Config cannot be used: {error}")
                continue
            answer = Answer(offer.answer.json, failure) if failure else offer.answer
            return _Kept(offer, answer, launcher)
        raise failure or Error("there is no Plan")

    def _free_idle_scratch(self) -> None:
        room_bytes = _MOST_IDLE_SCRATCH_BYTES
        for kept in list(self._plans)[1:]:
            if kept.launcher is not None:
                if kept.launcher.scratch_bytes > room_bytes:
                    kept.launcher = None
                else:
                    room_bytes -= kept.launcher.scratch_bytes

    def _take(self, arguments: dict[str, Any]) -> None:
        """Sets these, and after a change of Plan the earlier ones too."""
        if not self._is_ready:
            arguments = self._arguments | arguments
        buffers, scalars = {}, {}
        for name, value in arguments.items():
            if self._is_ready and self._is_set_to(name, value):
                continue
            if name in self._bindable:
                buffers[name] = self._inspect(name, value)
            elif name in self._launcher.scalars:
                scalars[name] = value
            else:
                names = ", ".join(self._bindable + self._launcher.scalars)
                raise InputError(f'no argument "{name}"; there are {names}')
        if buffers or not self._is_ready:
            bound = self._bound | buffers
            self._fit(bound)
            self._bound = bound
            for name in buffers:
                self._arguments[name] = arguments[name]
        if not self._is_ready:
            buffers = self._bound
            scalars = {n: v for n, v in self._arguments.items() if n not in buffers} | scalars
        for name, buffer in buffers.items():
            self._launcher.set_buffer(name, buffer.memory)
        for name, value in scalars.items():
            self._launcher.set_scalar(name, value)
            self._arguments[name] = value
        if len(self._bound) < len(self._bindable):
            missing = [name for name in self._bindable if name not in self._bound]
            raise InputError(f"pass the buffer{'s' * (len(missing) > 1)} {', '.join(missing)}")
        self._is_ready = True

    def _fit(self, bound: dict[str, Bound]) -> None:
        """Turns to the Problem that these call for. Raises InputError if they contradict it."""
        if len(bound) < len(self._bindable):
            if not has_open_sizes(self._launcher, self._given):
                check(self._launcher, self._given, _extents(bound))
            return
        key = self._given_key, tuple([bound[name].extent for name in self._bindable])
        problem = self._problems.get(key)
        if problem is None:
            self._problems.put(key, self._settle(_extents(bound)))
        elif problem != self._problem:
            self._turn_to(problem)

    def _settle(self, extents: dict[str, Extent]) -> Json:
        settled = settle(PlanArguments(self._given_plan), self._given, extents)
        problem = self._given | settled
        if problem != self._problem:
            self._turn_to(problem)
        for doubt in check(self._launcher, self._given, extents):
            warnings.warn(doubt, stacklevel=5)
        return problem

    def _is_set_to(self, name: str, value: object) -> bool:
        """A list of lanes may have been changed in place, so it never is."""
        return (
            name in self._arguments
            and self._arguments[name] is value
            and (name in self._bound or isinstance(value, int | float))
        )


def _extents(bound: dict[str, Bound]) -> dict[str, Extent]:
    return {name: buffer.extent for name, buffer in bound.items()}
