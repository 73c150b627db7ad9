"""Look-ups in one home: from its daemon while that answers, else from its snapshot."""

import os
import time
import weakref
from collections.abc import Hashable

from ._answer import Answer, no_answer
from ._channel import Channel, Unavailable
from ._errors import Error, InputError
from ._location import Home
from ._snapshot import Snapshot
from ._values import Json

# After a failure, so that a daemon that keeps failing slowly takes little of a loop's time.
_QUIET_SPELL_S = 2.0
_COUNTER_BYTES = 8


class _Counter:
    """The daemon's generation counter. To map its file would be fatal if that were truncated."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        weakref.finalize(self, os.close, self._file)

    def read(self) -> bytes | None:
        try:
            count = os.pread(self._file, _COUNTER_BYTES, 0)
        except OSError:
            return None
        return count if len(count) == _COUNTER_BYTES else None


class Link:
    def __init__(self, home: Home, timeout_s: float) -> None:
        self.home = home
        self._socket_path = str(home.socket)
        self._snapshot_path = str(home.snapshot)
        self._timeout_s = timeout_s
        self._channel: Channel | None = None
        self._silent: Channel | None = None
        self._counter: _Counter | None = None
        self._connections = 0
        self._quiet_until = 0.0
        self._trouble = f"no daemon answers at {home.socket}"
        self._snapshot: tuple[Hashable, Snapshot] | None = None

    @property
    def connected(self) -> bool:
        return self._channel is not None

    def generation(self) -> Hashable:
        """Stands still for as long as every Answer does. Finds a daemon that has come."""
        if self._channel is None:
            self._revive()
        if self._channel is None:
            return self._snapshot_stamp()
        return self._connections, (self._counter and self._counter.read()) or time.monotonic()

    def ask(self, params: Json) -> Answer:
        if self._channel is not None:
            try:
                answer = Answer(self._call(self._channel, params))
                self._snapshot = None
                return answer
            except Error as error:
                refused = isinstance(error, InputError) and error.kind != "limit"
                if refused or error.kind == "no_devices":
                    return no_answer(error)
                self._give_up(error)
            except (KeyError, TypeError, ValueError):
                self._give_up(Unavailable(self.home.socket, ValueError("its reply is no Answer")))
        return self._ask_snapshot(params)

    def _revive(self) -> None:
        if self._silent is not None:
            if not self._silent.readable():
                return
            self._silent = None
        elif time.monotonic() < self._quiet_until:
            return
        # Most machines lack one of the two daemons, and this is cheaper than an exception.
        if os.access(self._socket_path, os.F_OK):
            try:
                self._connect()
            except Unavailable as error:
                self._trouble = str(error)

    def _connect(self) -> Channel:
        self._channel = Channel(self.home.socket)
        self._connections += 1
        try:
            self._counter = _Counter(f"{self.home.socket}.generation")
        except OSError:
            self._counter = None
        return self._channel

    def _call(self, channel: Channel, params: Json) -> Json:
        deadline = time.monotonic() + self._timeout_s
        try:
            return channel.call("get", params, self._timeout_s)
        except Unavailable as error:
            if error.timed_out:
                raise
        # The connection may be to a daemon that has since been replaced.
        self._channel = None
        return self._connect().call("get", params, deadline - time.monotonic())

    def _give_up(self, error: Error) -> None:
        self._trouble = str(error)
        if isinstance(error, Unavailable) and error.timed_out:
            self._silent = self._channel
        elif self._channel is not None:
            self._quiet_until = time.monotonic() + _QUIET_SPELL_S
        self._channel = None

    def _snapshot_stamp(self) -> Hashable:
        if not os.access(self._snapshot_path, os.F_OK):
            return None
        try:
            status = os.stat(self._snapshot_path)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def snapshot(self) -> Snapshot:
        stamp, kept = self._snapshot_stamp(), self._snapshot
        if kept is None or kept[0] != stamp:
            kept = self._snapshot = stamp, Snapshot(self.home.snapshot)
        return kept[1]

    def _ask_snapshot(self, params: Json) -> Answer:
        answer = self.snapshot().find(params)
        if answer.error:
            return Answer(answer.json, Error(f"{self._trouble}; {answer.error}", "unavailable"))
        return answer
