"""An elementwise function on the GPU, which is called as a CUDA ufunc of Numba's is."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import cuda
from numba.core.sigutils import normalize_signature

from .._answer import Answer
from .._errors import InputError
from .numba_bench import as_device_array

_KERNEL = """
def elementwise(out, {parameters}):
    i = cuda.grid(1)
    if i < out.shape[0]:
        out[i] = function({arguments})
"""
_Scalar = int | float | complex | np.number | np.bool_


class _Version(NamedTuple):
    function: Any  # Compiled for the device.
    dtypes: tuple[np.dtype[Any], ...]
    result_dtype: np.dtype[Any]


class Ufunc:
    """Takes scalars, NumPy arrays and device arrays, and broadcasts them.

    Attributes:
        answer: the Answer of the last call.
    """

    def __init__(
        self, function: Any, signatures: Sequence[Any], tuned: Callable[[Any], Any]
    ) -> None:
        functools.update_wrapper(self, function)
        self._function, self._signatures, self._tuned = function, signatures, tuned
        self._versions = [_compile(function, signature) for signature in signatures]
        self._kernels: dict[object, Any] = {}
        self.answer: Answer | None = None

    def __call__(self, *arguments: Any, out: Any = None, stream: Any = 0) -> Any:
        """The result is `out`, or else a new array, which is on the device if an argument is."""
        operands = [_operand(argument) for argument in arguments]
        scalars = tuple([isinstance(operand, _Scalar) for operand in operands])
        version = self._version_for(operands, scalars)
        shape = _common_shape(operands)
        count = math.prod(shape)
        flat_out = None if out is None else _flat_output(out, shape, version.result_dtype)
        if flat_out is None:
            flat_out = cuda.device_array(count, version.result_dtype, stream=stream)
        flat = [
            np.array(operand, dtype)[()] if is_scalar else _flat_input(operand, shape, stream)
            for operand, dtype, is_scalar in zip(operands, version.dtypes, scalars, strict=True)
        ]
        kernel = self._kernel(version, scalars)
        kernel.over(count, stream)(flat_out, *flat)
        self.answer = kernel.answer

        if out is not None and not isinstance(out, np.ndarray):
            return out
        if out is None and not all(isinstance(it, _Scalar | np.ndarray) for it in operands):
            return flat_out if len(shape) == 1 else flat_out.reshape(shape)
        result = _on_host(flat_out, stream).reshape(shape)
        if out is None:
            return result
        out[...] = result
        return out

    @functools.cached_property
    def reduce(self) -> Any:
        """Numba's own, which is not tuned."""
        return numba.vectorize(self._signatures, target="cuda")(self._function).reduce

    def _version_for(self, operands: list[Any], scalars: tuple[bool, ...]) -> _Version:
        """Arrays must have a signature's own types. Scalars are converted if none has theirs."""
        held = tuple(
            [np.result_type(it) if isinstance(it, _Scalar) else it.dtype for it in operands]
        )
        for loose in ((False,) * len(held), scalars):
            for version in self._versions:
                if len(version.dtypes) == len(held) and all(
                    is_loose or dtype == wanted
                    for is_loose, dtype, wanted in zip(loose, held, version.dtypes, strict=True)
                ):
                    return version
        known = " or ".join(_spelled(version.dtypes) for version in self._versions)
        raise InputError(f"{self._function.__name__} takes {known}, not {_spelled(held)}")

    def _kernel(self, version: _Version, scalars: tuple[bool, ...]) -> Any:
        key = version.dtypes, scalars
        if key not in self._kernels:
            names = [f"x{place}" for place in range(len(scalars))]
            values = [name if it else f"{name}[i]" for name, it in zip(names, scalars, strict=True)]
            scope = {"__name__": __name__, "cuda": cuda, "function": version.function}
            exec(_KERNEL.format(parameters=", ".join(names), arguments=", ".join(values)), scope)
            scope["elementwise"].__name__ = self._function.__name__.strip("<>")
            self._kernels[key] = self._tuned(cuda.jit(scope["elementwise"]))
        return self._kernels[key]


def _compile(function: Any, signature: Any) -> _Version:
    types, result = normalize_signature(signature)
    compiled = cuda.jit(signature, device=True)(function)
    if result is None:
        [overload] = compiled.overloads.values()
        result = overload.signature.return_type
    return _Version(compiled, tuple(np.dtype(str(each)) for each in types), np.dtype(str(result)))


def _spelled(dtypes: Sequence[np.dtype[Any]]) -> str:
    return f"({', '.join(map(str, dtypes))})"


def _operand(argument: Any) -> Any:
    if isinstance(argument, _Scalar):
        return argument
    on_device = as_device_array(argument)
    return np.asarray(argument) if on_device is None else on_device


def _common_shape(operands: list[Any]) -> tuple[int, ...]:
    """A scalar counts as an array of one value, as it does for Numba."""
    shapes = [(1,) if isinstance(it, _Scalar) else tuple(it.shape) for it in operands]
    try:
        return shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"the shapes {', '.join(map(str, shapes))} do not broadcast") from None


def _flat_view(array: Any) -> Any:
    """None where the values of a device array are not evenly spaced in C order."""
    if array.ndim == 1:
        return array
    return array.ravel() if array.ndim and array.is_c_contiguous() else None


def _flat_input(array: Any, shape: tuple[int, ...], stream: Any) -> Any:
    """A device array that must be spread or put in order goes by way of the host."""
    if not isinstance(array, np.ndarray):
        if tuple(array.shape) == shape and (flat := _flat_view(array)) is not None:
            return flat
        array = _on_host(array, stream)
    whole = array if array.shape == shape else np.broadcast_to(array, shape)
    return cuda.to_device(np.require(whole, requirements=["C", "W"]).ravel(), stream=stream)


def _flat_output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """None for a NumPy array."""
    array = out if isinstance(out, np.ndarray) else as_device_array(out)
    if array is None or (tuple(array.shape), array.dtype) != (shape, dtype):
        raise InputError(f"out must be an array of {dtype} with the shape {shape}")
    if isinstance(out, np.ndarray):
        return None
    if (flat := _flat_view(array)) is None:
        raise InputError("out must be in C order, with no gaps")
    return flat


def _on_host(array: Any, stream: Any) -> Any:
    if stream:
        stream.synchronize()
    return array.copy_to_host()
