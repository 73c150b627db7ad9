"""The files by which a machine's processes agree on what is tuned, with or without a daemon."""

import contextlib
import fcntl
import json
import os
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path

from .._files import replace_file
from .._location import user_home
from .._values import Json
from ._target import Target

_thread_locks: dict[int, threading.RLock] = {}


def _path(name: str) -> Path:
    return user_home().snapshot.with_name("triton") / name


def _new_path(name: str) -> Path:
    path = _path(name)
    # The home is private, whether this or the daemon is first to make it.
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    return path


def one_thread_at_a_time() -> threading.RLock:
    """A child of fork gets a lock of its own."""
    return _thread_locks.setdefault(os.getpid(), threading.RLock())


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Keeps other processes out, unless the folder cannot be written.

    The lock ends with its process, and builders do not inherit it.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            fcntl.lockf(stack.enter_context(_new_path(f"{name}.lock").open("a")), fcntl.LOCK_EX)
        yield


class Record:
    """Which Configs a Target was last tuned over. An Answer does not tell that.

    A file that is missing or damaged counts as none.

    Attributes:
        trials: made with no daemon: each a `config`, with a `time_us` if it passed.
        winner: of a tuning with no daemon.
        disputed: the first Config, if another has disagreed with it.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._name = f"{target.key}.json"
        self._rows: list[Json] = []
        self._finished = False
        self.exists = False
        self.trials: list[Json] = []
        self.winner: Json | None = None
        self.disputed: Json | None = None
        with contextlib.suppress(OSError, ValueError):
            match json.loads(_path(self._name).read_bytes()):
                case {
                    "configs": list(rows),
                    "finished": bool(finished),
                    "trials": list(trials),
                    "winner": dict() | None as winner,
                    "disputed": dict() | None as disputed,
                } if all(isinstance(trial, dict) and "config" in trial for trial in trials):
                    self._rows, self._finished, self.exists = rows, finished, True
                    self.trials, self.winner, self.disputed = trials, winner, disputed

    def added(self) -> list[int]:
        """The places of the Configs that the last finished tuning did not have."""
        known = set(map(self._target.find, self._rows))
        return [at for at in range(len(self._target.rows)) if self._rows and at not in known]

    def is_overturned(self) -> bool:
        """Whether Configs were rejected for differing from one that is no longer the first."""
        return self.disputed is not None and self._target.find(self.disputed) != 0

    def is_current(self) -> bool:
        return self._finished and not self.added() and not self.is_overturned()

    def begin(self) -> None:
        """The daemon serves the leader of a Study that is cut short, which this marks as such."""
        self._finished = False
        self.save()

    def dispute(self) -> None:
        self.disputed = self._target.rows[0]
        self.save()

    def finish(self, winner: Json | None = None) -> None:
        if self.is_overturned():
            self.disputed = None
        self._rows, self._finished, self.winner = self._target.rows, True, winner
        self.save()

    def save(self) -> None:
        content = {
            "configs": self._rows,
            "finished": self._finished,
            "trials": self.trials,
            "winner": self.winner,
            "disputed": self.disputed,
        }
        try:
            replace_file(_new_path(self._name), json.dumps(content))
        except OSError as error:
            folder = _path(self._name).parent
            warnings.warn(f"ktune cannot write to {folder}: {error.strerror}", stacklevel=1)
