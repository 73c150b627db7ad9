"""Look-ups, which never start a process, and never wait past a short deadline."""

import functools
import os
import re
import sys
import threading
from collections.abc import Hashable, Iterator, Mapping

from ._answer import Answer
from ._link import Link
from ._location import lookup_homes, path_variable
from ._snapshot import Snapshot
from ._values import Device, Json, Problem, given, plain_device, plain_values

_SOURCES = ("pinned", "tuned", "stale", "nearest")
_MOST_KEPT = 4096
_VARIABLES = (
    "KTUNE_HOME",
    "KTUNE_SOCKET",
    "KTUNE_SNAPSHOT",
    "KTUNE_TIMEOUT_MS",
    "KTUNE_DEBUG",
    "XDG_STATE_HOME",
    "HOME",
)


class Client:
    """Finds Answers where the environment pointed when it was made.

    Threads may share it, and it may be used on both sides of a fork.

    Attributes:
        homes: the daemons that it asks, in order; none under `KTUNE_SNAPSHOT`.
        timeout_s: how long it waits for one.
    """

    _process: int
    _generation: list[Hashable]

    def __init__(self) -> None:
        path = path_variable("KTUNE_SNAPSHOT")
        self._open(Snapshot(path) if path else None)

    def _open(self, frozen: Snapshot | None) -> None:
        digits = re.match(r"\s*\+?0*([1-9][0-9]{0,9})", os.environ.get("KTUNE_TIMEOUT_MS", ""))
        self.homes = [] if frozen else lookup_homes()
        self.timeout_s = min(int(digits[1]) / 1000, 3600) if digits else 0.1
        self._frozen = frozen
        self._debug = os.environ.get("KTUNE_DEBUG", "") not in ("", "0")
        self._start_afresh()

    def get(
        self,
        kernel: str,
        problem: Problem | None = None,
        /,
        *,
        device: Device = None,
        defaults: Mapping[str, object] | None = None,
        **entries: object,
    ) -> Answer:
        """As `ktuned.get`, without reading the environment again."""
        answer = self.ask(
            given(
                kernel=kernel, problem=plain_values(problem, entries), device=plain_device(device)
            )
        )
        if defaults and (answer.error or not defaults.keys() <= set(answer)):
            return answer.with_defaults(defaults)
        return answer

    def ask(self, params: Json) -> Answer:
        """The Answer to the params of the protocol's `get`."""
        if self._process != os.getpid():
            self._start_afresh()
        key = repr(params)
        with self._lock:
            generation = [link.generation() for link in self._links]
            if generation != self._generation or len(self._kept) >= _MOST_KEPT:
                self._generation = generation
                self._kept.clear()
            answer = self._kept.get(key)
            if answer is None:
                answer = self._kept[key] = self._resolve(params)
            return answer

    def snapshots(self) -> Iterator[Snapshot]:
        """What it answers from when no daemon does."""
        if self._frozen:
            yield self._frozen
        yield from (link.snapshot() for link in self._links)

    def _start_afresh(self) -> None:
        """A child of fork may use neither its parent's sockets nor its lock."""
        self._lock = threading.Lock()
        self._links = [Link(home, self.timeout_s) for home in self.homes]
        self._generation = []
        self._kept: dict[str, Answer] = {}
        self._process = os.getpid()

    def _resolve(self, params: Json) -> Answer:
        if self._frozen:
            return self._explained(params, self._frozen.find(params), self._frozen.origin)
        # With two daemons, a miss is tuned by one alone, and only if the other has no hit.
        several = sum(link.connected for link in self._links) > 1
        found: list[Answer] = []
        tuners: list[Link] = []
        for link in self._links:
            answer = link.ask({**params, "queue": False} if several else params)
            origin = link.home.socket if link.connected else link.home.snapshot
            found.append(self._explained(params, answer, origin))
            if answer.is_hit:
                return answer
            if link.connected and not answer.error:
                tuners.append(link)
        if several and tuners:
            tuners[0].ask(params)
        return min(found, key=_rank)

    def _explained(self, params: Json, answer: Answer, origin: object) -> Answer:
        if self._debug:
            print(f"ktune: {params} -> {answer!r} (from {origin})", file=sys.stderr)
        return answer


def _rank(answer: Answer) -> int:
    """Lower is better. A daemon's refusal says more than its absence."""
    if answer.error:
        return len(_SOURCES) + 1 + (answer.error.kind == "unavailable")
    return _SOURCES.index(answer.source) if answer.source in _SOURCES else len(_SOURCES)


@functools.lru_cache(maxsize=1)
def _client_under(*variables: str | None) -> Client:
    return Client()


def shared_client() -> Client:
    """One Client for the process, made anew when a variable that it reads changes."""
    return _client_under(*map(os.environ.get, _VARIABLES))


def get(
    kernel: str,
    problem: Problem | None = None,
    /,
    *,
    device: Device = None,
    defaults: Mapping[str, object] | None = None,
    **entries: object,
) -> Answer:
    """The Config to use for a built-in, a registered Spec or a Study.

    The Problem is a mapping, keywords, or both. `device` is a row of `ktune devices`, a part of a
    name, a Study's label or a PyOpenCL device.

    When the daemon is absent, stopped or hung, the Answer comes from its snapshot. When nothing can
    answer, it is `defaults`, and its `error` says why. It raises only for a value of no
    usable type.
    """
    return shared_client().get(
        kernel, {**(problem or {}), **entries}, device=device, defaults=defaults
    )
