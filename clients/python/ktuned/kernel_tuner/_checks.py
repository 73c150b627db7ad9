"""`answer`, `atol` and `verify`, as a Spec's checks.

`verify` may use anything of the caller's process, so it stays there. The Spec's host script sends
it the outputs of each checked run, over a socket.
"""

import contextlib
import errno
import hashlib
import inspect
import os
import pickle
import socket
import socketserver
import struct
import sys
import threading
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from .._errors import Error, InputError
from .._tuning.arrays import host_array
from ._arguments import Argument
from ._launch import Launch

# That of numpy.allclose.
_RTOL = 1e-5
_POLL_S = 0.05

_SCRIPT = """\
import os, socket, struct

ADDRESS, OUTPUTS = {address!r}, {outputs!r}
latest = {{}}


def check(name, got, want):
    latest[name] = got
    if name != OUTPUTS[-1]:
        return None
    with socket.socket(socket.AF_UNIX) as caller:
        if caller.connect_ex(ADDRESS) != 0:
            raise RuntimeError("the call of tune_kernel that has `verify` is not running")
        peer = caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        if struct.unpack("iII", peer)[1] != os.getuid():
            raise RuntimeError("`verify` needs a daemon that runs as the caller's own user")
        for output in [latest[each] for each in OUTPUTS]:
            caller.sendall(output.tobytes())
        verdict = caller.recv(1)
    if not verdict:
        raise RuntimeError("`verify` has failed")
    return None if verdict == b"1" else "`verify` returns False"
"""


def add_checks(
    launch: Launch, answer: Any, atol: float, verify: Callable[..., Any] | None
) -> contextlib.AbstractContextManager[None]:
    """Changes the launch's Spec, whose Job must then run within the context that is returned."""
    arguments = launch.arguments
    if answer is not None and (
        not isinstance(answer, list | tuple) or len(answer) != len(arguments)
    ):
        raise InputError(
            f"answer must be a list of {len(arguments)}: an array or None for each argument"
        )
    answers = [None] * len(arguments) if answer is None else answer
    every_array = answer is None and verify is not None
    outputs = {
        index: argument
        for index, argument in enumerate(arguments)
        if not argument.is_scalar and (every_array or answers[index] is not None)
    }
    if not outputs:
        return contextlib.nullcontext()
    spec = launch.spec
    spec["check"] = True
    for index, argument in outputs.items():
        buffer = spec["buffers"][argument.name]
        buffer |= {"role": "inout", "expect": buffer["file"], "atol": atol, "rtol": _RTOL}
        if verify is None or getattr(answers[index], "shape", None) == argument.array.shape:
            buffer["expect"] = f"{argument.name}.answer.npy"
            spec["files"][buffer["expect"]] = argument.expected(f"answer[{index}]", answers[index])
    for buffer in spec["buffers"].values():
        # The kernel may write what has no answer, and nothing there is compared.
        if buffer["role"] == "inout" and "expect" not in buffer:
            buffer |= {"expect": buffer["file"], "count": 0}
    if verify is None:
        return contextlib.nullcontext()
    verifier = _Verifier(verify, answer, atol, outputs, len(arguments))
    names = [argument.name for argument in outputs.values()]
    spec |= {"host": "verify.py", "python": sys.executable}
    spec["files"]["verify.py"] = _SCRIPT.format(address=verifier.address, outputs=names)
    return verifier.serving()


class _Verifier:
    """`address` is a hash of all that a verdict rests on, so the Spec's hash covers that too."""

    def __init__(
        self,
        verify: Callable[..., Any],
        answer: Any,
        atol: float,
        outputs: dict[int, Argument],
        count: int,
    ) -> None:
        self._verify = verify
        self._answer = answer and [
            None if each is None else host_array("answer", each) for each in answer
        ]
        self._options = {"atol": atol} if "atol" in inspect.signature(verify).parameters else {}
        self._outputs = outputs
        self._count = count
        self._failure: BaseException | None = None
        digest = hashlib.sha256()
        shapes = [(index, it.array.dtype, it.array.shape) for index, it in outputs.items()]
        for value in (verify, self._answer, atol, shapes):
            for part in _identity(value, set()):
                digest.update(part)
        self.address = f"\0ktune-verify-{os.getuid()}-{digest.hexdigest()[:32]}"

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """What `verify` raises ends the Job, and is raised here."""
        with self._listen() as server:
            thread = threading.Thread(target=server.serve_forever, args=[_POLL_S], daemon=True)
            thread.start()
            try:
                yield
            except Error:
                if self._failure is None:
                    raise
                raise self._failure from None
            finally:
                server.shutdown()

    def _listen(self) -> socketserver.UnixStreamServer:
        """Waits for another process that makes the same call."""
        judge = self._judge

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                judge(self.request)

        while True:
            try:
                return socketserver.UnixStreamServer(self.address, Handler)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            time.sleep(_POLL_S)

    def _judge(self, script: socket.socket) -> None:
        peer = script.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        if struct.unpack("iII", peer)[1] != os.getuid():
            return
        results: list[Any] = [None] * self._count
        with script.makefile("rb") as incoming:
            for index, argument in self._outputs.items():
                content = incoming.read(argument.array.nbytes)
                if len(content) < argument.array.nbytes:
                    return
                results[index] = argument.restored(content)
        answer = self._answer and [None if each is None else each.copy() for each in self._answer]
        try:
            self._failure = None
            passed = bool(self._verify(answer, results, **self._options))
        except BaseException as error:
            self._failure = error
            return
        with contextlib.suppress(OSError):
            script.sendall(b"1" if passed else b"0")


def _identity(value: Any, seen: set[int]) -> Iterator[bytes]:
    """Bytes that change with a function's code, and with whatever that reads from around it."""
    if isinstance(value, types.ModuleType):
        yield value.__name__.encode()
    elif isinstance(value, types.CodeType):
        yield value.co_code + repr(value.co_names).encode()
        for constant in value.co_consts:
            yield from _identity(constant, seen)
    elif isinstance(value, types.FunctionType):
        if id(value) in seen:
            return
        seen.add(id(value))
        names = _names(value.__code__)
        around = [value.__globals__[name] for name in names if name in value.__globals__]
        around += [cell.cell_contents for cell in value.__closure__ or ()]
        for each in (value.__code__, value.__defaults__, value.__kwdefaults__, *around):
            yield from _identity(each, seen)
    else:
        try:
            yield pickle.dumps(value)
        except (pickle.PicklingError, TypeError, AttributeError):
            # What cannot be compared with an earlier call's counts as changed.
            yield os.urandom(16)


def _names(code: types.CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]
