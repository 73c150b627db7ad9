"""NVIDIA's driver through ctypes: the few calls that launching a Plan takes."""

import base64
import ctypes
import functools
import weakref
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from .._errors import Error
from .._values import Json
from .types import PlanLauncher, constant_bytes

_MULTIPROCESSOR_COUNT = 16
_POINTER_DEVICE = 9
_DYNAMIC_SHARED_BYTES = 8


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Error(f"NVIDIA's driver cannot be used: {error}", "no_devices") from None
    if code := library.cuInit(0):
        raise Error(f"NVIDIA's driver cannot be used: it starts with error {code}", "no_devices")
    return library


def _call(function: str, *arguments: object) -> None:
    if code := getattr(_driver(), function)(*arguments):
        name = c_char_p()
        _driver().cuGetErrorName(code, byref(name))
        raise Error(f"{function} failed: {(name.value or b'a CUDA error').decode()} ({code})")


def _get(kind: Any, function: str, *arguments: object) -> Any:
    """Calls a function that answers through its first parameter."""
    answer = kind()
    _call(function, byref(answer), *arguments)
    return answer


class Context:
    """That of a stream, else the current one, else the first device's. `with` makes it current."""

    def __init__(self, stream: int | None) -> None:
        self._handle = c_void_p()
        _driver().cuStreamGetCtx(c_void_p(stream), byref(self._handle))
        if not self._handle:
            self._handle = _get(c_void_p, "cuDevicePrimaryCtxRetain", 0)
        with self:
            self.device: int = _get(c_int, "cuCtxGetDevice").value

    def __enter__(self) -> None:
        _call("cuCtxPushCurrent_v2", self._handle)

    def __exit__(self, *_: object) -> None:
        _get(c_void_p, "cuCtxPopCurrent_v2")

    def identity(self) -> Json:
        """It has no driver, which the daemon fills in."""
        name = ctypes.create_string_buffer(256)
        _call("cuDeviceGetName", name, len(name), self.device)
        units = _get(c_int, "cuDeviceGetAttribute", _MULTIPROCESSOR_COUNT, self.device).value
        return {
            "platform": "CUDA",
            "vendor": "NVIDIA",
            "name": name.value.decode(),
            "compute_units": units,
        }

    def release_with(self, owner: object, function: str, handle: c_void_p) -> None:
        """At the interpreter's exit the driver frees everything by itself."""

        def release() -> None:
            with self:
                getattr(_driver(), function)(handle)

        weakref.finalize(owner, release).atexit = False


def device_of(address: int) -> int:
    return int(_get(c_int, "cuPointerGetAttribute", _POINTER_DEVICE, c_void_p(address)).value)


class Module:
    """A program of `ktune plan --cubin`, loaded in the current context."""

    def __init__(self, context: Context, program: Json) -> None:
        self._lowered: dict[str, str] = program["lowered"]
        self._handle = _get(c_void_p, "cuModuleLoadData", base64.b64decode(program["cubin"]))
        context.release_with(self, "cuModuleUnload", self._handle)

    def function(self, name: str, shared_bytes: int) -> c_void_p:
        found: c_void_p = _get(
            c_void_p, "cuModuleGetFunction", self._handle, self._lowered[name].encode()
        )
        # Over 48 KiB must be asked for. Plans may share the function, so its limit only grows.
        if shared_bytes > _get(c_int, "cuFuncGetAttribute", _DYNAMIC_SHARED_BYTES, found).value:
            _call("cuFuncSetAttribute", found, _DYNAMIC_SHARED_BYTES, shared_bytes)
        return found

    def variable(self, symbol: str, least_bytes: int) -> c_void_p | None:
        """None if this program lacks it."""
        if not (lowered := self._lowered.get("&" + symbol)):
            return None
        size = c_size_t()
        found: c_void_p = _get(
            c_void_p, "cuModuleGetGlobal_v2", byref(size), self._handle, lowered.encode()
        )
        if size.value < least_bytes:
            raise Error(
                f"the variable {symbol} has {size.value} bytes, and its buffer {least_bytes}"
            )
        return found


class CudaLauncher(PlanLauncher):
    """A Plan that is ready to be enqueued again and again. Its Context must be current."""

    def __init__(self, context: Context, plan: Json, load: Callable[[Json], Module]) -> None:
        super().__init__(plan)
        self._modules = [load(program) for program in plan["programs"]]
        self._addresses = {name: c_void_p() for name in self.buffers}
        self._values = {name: ctypes.create_string_buffer(it) for name, it in self._starts.items()}
        self._constants: list[Any] = []
        self._calls = [self._prepare(launch) for launch in plan["launches"]]
        self._symbols = [
            (name, variable)
            for name, buffer in self.buffers.items()
            for module in self._modules
            if buffer["size"]
            and (variable := module.variable(buffer.get("symbol", ""), self.size_bytes(name)))
        ]
        self._changed: set[str] = set()
        for name, buffer in self.buffers.items():
            if buffer["role"] == "scratch":
                address = _get(c_void_p, "cuMemAlloc_v2", c_size_t(max(self.size_bytes(name), 1)))
                context.release_with(self, "cuMemFree_v2", address)
                self._addresses[name].value = address.value

    def set_buffer(self, name: str, memory: int) -> None:
        self._addresses[name].value = memory
        self._changed.add(name)

    def set_scalar(self, name: str, value: object) -> None:
        self._values[name].raw = self.scalar_bytes(name, value)

    def enqueue(self, stream: int) -> None:
        on = c_void_p(stream)
        for name, variable in self._symbols:
            if name in self._changed:
                size = c_size_t(self.size_bytes(name))
                _call("cuMemcpyDtoDAsync_v2", variable, self._addresses[name], size, on)
        self._changed.clear()
        for name in self._cleared:
            _call("cuMemsetD8Async", self._addresses[name], 0, c_size_t(self.size_bytes(name)), on)
        for head, arguments in self._calls:
            _call("cuLaunchKernel", *head, on, arguments, None)

    def _prepare(self, launch: Json) -> tuple[list[object], Any]:
        shared_bytes = launch.get("shared_bytes", 0)
        function = self._modules[launch["program"]].function(launch["kernel"], shared_bytes)
        block = (launch["local"] + [1, 1])[:3]
        grid = [
            items // side for items, side in zip(launch["global"] + [1, 1], block, strict=False)
        ]
        places = [ctypes.addressof(self._place_of(argument)) for argument in launch["args"]]
        return [function, *grid, *block, shared_bytes], (c_void_p * len(places))(*places)

    def _place_of(self, argument: Json) -> Any:
        match argument:
            case {"buffer": name}:
                return self._addresses[name]
            case {"scalar": name}:
                return self._values[name]
            case {"null": _}:
                self._constants.append(c_void_p())
            case _:
                self._constants.append(ctypes.create_string_buffer(constant_bytes(argument)))
        return self._constants[-1]
