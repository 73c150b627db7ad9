"""Compiles Configs in children of fork, which leave their work in Triton's cache on disk.

Threads would compete with the timing for Python's lock, and could not be stopped when the search
ends. A child also takes the blow where the compiler crashes. It never touches the card.
"""

import contextlib
import contextvars
import gc
import os
import selectors
import signal
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, NoReturn

import triton

from ._searches import Outcome

_BUILD_LIMIT_S = 180
_MOST_BUILDERS = 32
_NICENESS = 10
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGILL, signal.SIGFPE)


class Built(NamedTuple):
    """Unless it has a `fault`, the Config is launched, which compiles whatever is still missing.

    So an ordinary error, or a builder that was killed, is met again in the caller's own process.
    """

    build_s: float | None = None
    fault: Outcome | None = None


class _Child(NamedTuple):
    place: int
    process: int
    start_s: float


class _Catcher:
    """An executor that keeps the compilation that Triton hands it, and reports it as failed."""

    compile: Callable[[], object] | None = None

    def submit(self, compile: Callable[[], object]) -> Future[None]:
        self.compile = compile
        declined: Future[None] = Future()
        declined.set_exception(LookupError())
        return declined


class Builders:
    """`prepare` launches the Config at a place with `warmup=True`."""

    def __init__(self, prepare: Callable[[int], object]) -> None:
        self._prepare = prepare
        # One core is left for the Trials.
        self.count = min(max(len(os.sched_getaffinity(0)) - 1, 2), _MOST_BUILDERS)
        self._built: dict[int, Built] = {}
        self._running = selectors.PollSelector()
        # For the files that the compiler leaves behind when it is stopped.
        self._folder = tempfile.TemporaryDirectory(prefix="ktune-", ignore_cleanup_errors=True)

    def close(self) -> None:
        self.cancel()
        self._folder.cleanup()

    @property
    def busy(self) -> list[int]:
        return [key.data.place for key in self._running.get_map().values()]

    def order(self, place: int) -> None:
        if place in self._built or place in self.busy:
            return
        compile = contextvars.Context().run(self._compilation, place)
        try:
            if compile is None:
                self._built[place] = Built()
            else:
                self._start(place, compile)
        except OSError:
            self._built[place] = Built()

    def wait_for(self, place: int) -> Built:
        self.order(place)
        while place not in self._built:
            self.collect(wait=True)
        return self._built[place]

    def collect(self, *, wait: bool) -> None:
        """Takes in the builds that have ended."""
        for key, _ in self._running.select(None if wait else 0):
            ended = os.read(key.fd, 64)
            build_s = (float(ended) if ended else time.monotonic()) - key.data.start_s
            self._built[key.data.place] = Built(build_s, _fault(self._reap(key)))

    def cancel(self) -> None:
        keys = list(self._running.get_map().values())
        for key in keys:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(key.data.process, signal.SIGKILL)
        for key in keys:
            self._reap(key)

    def _compilation(self, place: int) -> Callable[[], object] | None:
        """None where this process has the program already, and under the interpreter."""
        catcher = _Catcher()
        with (
            contextlib.suppress(Exception),
            triton.AsyncCompileMode(catcher, ignore_errors=True),
        ):
            self._prepare(place)
        return catcher.compile

    def _start(self, place: int, compile: Callable[[], object]) -> None:
        target = triton.runtime.driver.active.get_current_target()
        start_s = time.monotonic()
        reader, writer = os.pipe()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*fork")
                process = os.fork()
            if process == 0:
                _build(compile, target, self._folder.name, writer)
        except OSError:
            os.close(reader)
            raise
        finally:
            os.close(writer)
        # A group of its own, so that the assembler is stopped with it.
        with contextlib.suppress(OSError):
            os.setpgid(process, process)
        child = _Child(place, process, start_s)
        self._running.register(reader, selectors.EVENT_READ, child)

    def _reap(self, key: selectors.SelectorKey) -> int:
        """The number of the signal that ended the child, or 0."""
        self._running.unregister(key.fd)
        os.close(key.fd)
        with contextlib.suppress(ChildProcessError):
            return max(-os.waitstatus_to_exitcode(os.waitpid(key.data.process, 0)[1]), 0)
        return 0


def _build(compile: Callable[[], object], target: Any, folder: str, writer: int) -> NoReturn:
    try:
        # To collect the parent's garbage could free memory on the card.
        gc.freeze()
        os.setpgid(0, 0)
        os.nice(_NICENESS)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_BUILD_LIMIT_S)
        tempfile.tempdir = folder
        triton.runtime.driver.active.get_current_target = lambda: target
        compile()
        os.write(writer, repr(time.monotonic()).encode())
    finally:
        os._exit(0)


def _fault(ending: int) -> Outcome | None:
    if ending == signal.SIGALRM:
        return Outcome(failure="timeout", evidence=f"it did not compile in {_BUILD_LIMIT_S} s")
    if ending in _CRASHES:
        name = signal.Signals(ending).name
        return Outcome(failure="build_failed", evidence=f"the compiler ended with {name}")
    return None
