"""JSON-RPC on the daemon's socket."""

import json
import os
import select
import socket
import time
from collections.abc import Callable
from pathlib import Path

from ._errors import Error, InputError
from ._values import Json

_BAD_INPUT = -32602
_LONGEST_ADDRESS = 107


class Unavailable(Error):
    def __init__(self, path: Path, cause: Exception) -> None:
        self.timed_out = isinstance(cause, TimeoutError | BlockingIOError)
        why = (
            "it is silent; is it stopped?" if self.timed_out else getattr(cause, "strerror", cause)
        )
        super().__init__(f"no daemon answers at {path} ({why or cause})", "unavailable")


class Channel:
    """One connection, for one thread at a time. Failures of the socket raise Unavailable."""

    def __init__(self, path: Path) -> None:
        """Never waits: a Unix socket connects at once, unless its daemon is far behind."""
        self._path = path
        self._unread = b""
        self._last_id = 0
        try:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.setblocking(False)
            self._connect()
        except OSError as error:
            raise Unavailable(path, error) from None

    def __del__(self) -> None:
        if hasattr(self, "_socket"):
            self.close()

    def close(self) -> None:
        self._socket.close()

    def readable(self) -> bool:
        """Whether the daemon has sent something, or gone."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))

    def call(
        self,
        method: str,
        params: Json,
        timeout_s: float | None,
        notified: Callable[[Json], None] | None = None,
    ) -> Json:
        """The result. `notified` gets the params of each notification that comes before it."""
        deadline = None if timeout_s is None else time.monotonic() + timeout_s
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        try:
            line = json.dumps(request, allow_nan=False).encode() + b"\n"
        except (TypeError, ValueError) as error:
            raise InputError(f"{method}: {error}") from None
        try:
            self._limit(deadline)
            self._socket.sendall(line, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise Unavailable(self._path, error) from None
        while True:
            message = self._receive(deadline)
            if "method" in message:
                if notified:
                    notified(message["params"])
            # The daemon refuses with a null id what it could not read. Other ids belong to calls
            # that were interrupted.
            elif message.get("id") in (self._last_id, None):
                return self._result(message)

    def _connect(self) -> None:
        if len(os.fsencode(self._path)) <= _LONGEST_ADDRESS:
            self._socket.connect(str(self._path))
            return
        folder = os.open(self._path.parent, os.O_PATH | os.O_DIRECTORY)
        try:
            self._socket.connect(f"/proc/self/fd/{folder}/{self._path.name}")
        finally:
            os.close(folder)

    def _limit(self, deadline: float | None) -> None:
        # Past the deadline, what has come already is still read: this process may be the slow one.
        self._socket.settimeout(None if deadline is None else max(deadline - time.monotonic(), 0))

    def _receive(self, deadline: float | None) -> Json:
        try:
            parts = [self._unread]
            while b"\n" not in parts[-1]:
                self._limit(deadline)
                parts.append(self._socket.recv(1 << 16))
                if not parts[-1]:
                    raise ConnectionError("it went away")
            line, _, self._unread = b"".join(parts).partition(b"\n")
            message = json.loads(line)
        except OSError as error:
            raise Unavailable(self._path, error) from None
        except ValueError:
            message = None
        if not isinstance(message, dict):
            raise Unavailable(self._path, ValueError("its reply is no JSON object"))
        return message

    def _result(self, reply: Json) -> Json:
        match reply:
            case {"result": dict(result)}:
                return result
            case {"error": {"code": code, "message": message, "data": {"kind": kind} as data}}:
                if kind == "missing_file":
                    raise MissingFile(message, data["path"], data.get("is_data", False))
                raise (InputError if code == _BAD_INPUT else Error)(message, kind)
        raise Unavailable(self._path, ValueError("its reply has no result"))


class MissingFile(InputError):
    """`register` needs another of the Spec's files."""

    def __init__(self, message: str, path: str, is_data: bool) -> None:
        super().__init__(message, "missing_file")
        self.path = path
        self.is_data = is_data
