"""libktune through ctypes. It holds the rule that picks an Answer, and makes Plans."""

import ctypes
import functools
import json
import weakref
from collections.abc import Iterator
from ctypes import c_char_p, c_size_t, c_void_p
from pathlib import Path

from ._answer import Answer
from ._daemon import find_ktune
from ._errors import Error, InputError
from ._values import Json

_BAD_INPUT = -32602

# Each function's result and parameters.
_FUNCTIONS: dict[str, tuple[type | None, list[type]]] = {
    "ktune_open_bundle": (c_void_p, [c_char_p]),
    "ktune_open_bundle_memory": (c_void_p, [c_char_p, c_size_t]),
    "ktune_client_error": (c_char_p, [c_void_p]),
    "ktune_close": (None, [c_void_p]),
    "ktune_prepare_json": (c_void_p, [c_void_p, c_char_p, c_void_p]),
    "ktune_get": (c_void_p, [c_void_p]),
    "ktune_json": (c_char_p, [c_void_p]),
    "ktune_warning": (c_char_p, [c_void_p]),
    "ktune_error": (c_char_p, [c_void_p]),
    "ktune_error_kind": (c_char_p, [c_void_p]),
    "ktune_query_free": (None, [c_void_p]),
    "ktune_call": (c_void_p, [c_void_p, c_char_p, c_char_p]),
    "ktune_reply_free": (None, [c_void_p]),
}


def _candidates(program: Path) -> Iterator[Path]:
    prefix = program.resolve().parents[1]
    for pattern in ("lib", "lib64", "lib/*-linux-*"):
        yield from sorted(prefix.glob(f"{pattern}/libktune.so.0"))


@functools.cache
def _library_beside(program: str) -> ctypes.CDLL | None:
    for path in _candidates(Path(program)):
        try:
            library = ctypes.CDLL(str(path))
            for name, (result, parameters) in _FUNCTIONS.items():
                function = getattr(library, name)
                function.restype, function.argtypes = result, parameters
        except (OSError, AttributeError):
            continue  # It is another processor's, or an earlier release's.
        return library
    return None


def find_library() -> ctypes.CDLL | None:
    """The libktune that is installed with the `ktune` program, as in the wheel `ktuned-bin`."""
    program = find_ktune()
    return _library_beside(program) if program else None


def _text(message: bytes | None) -> str | None:
    return None if message is None else message.decode(errors="replace")


class LibraryClient:
    """A `ktune_client` on a snapshot or a bundle, which is a path or its content.

    Attributes:
        error: why that cannot be used, or None.
    """

    def __init__(self, library: ctypes.CDLL, source: Path | bytes) -> None:
        self._library = library
        if isinstance(source, bytes):
            self._client = library.ktune_open_bundle_memory(source, len(source))
        else:
            self._client = library.ktune_open_bundle(bytes(source))
        weakref.finalize(self, library.ktune_close, self._client).atexit = False
        self.error = _text(library.ktune_client_error(self._client))

    def get(self, params: Json) -> Answer:
        library = self._library
        query = library.ktune_prepare_json(self._client, json.dumps(params).encode(), None)
        try:
            answer = library.ktune_get(query)
            fields = json.loads(library.ktune_json(answer))
            if warning := _text(library.ktune_warning(answer)):
                fields["warning"] = warning
            message = _text(library.ktune_error(answer))
            kind = _text(library.ktune_error_kind(answer)) or "failed"
            return Answer(fields, Error(message, kind) if message else None)
        finally:
            library.ktune_query_free(query)

    def call(self, method: str, params: Json) -> Json:
        text = self._library.ktune_call(self._client, method.encode(), json.dumps(params).encode())
        if not text:
            raise MemoryError
        try:
            reply = json.loads(ctypes.string_at(text))
        finally:
            self._library.ktune_reply_free(text)
        if error := reply.get("error"):
            raised = InputError if error["code"] == _BAD_INPUT else Error
            raise raised(error["message"], error["data"]["kind"])
        result: Json = reply["result"]
        return result
