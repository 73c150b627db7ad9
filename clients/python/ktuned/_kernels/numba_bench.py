"""Runs, checks and times a Numba CUDA kernel on copies of its arguments."""

import dis
import functools
import hashlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any

import numpy as np
from numba import config, cuda

from .._values import Json

Launch = Callable[..., object]
HostArrays = dict[int, np.ndarray[Any, Any]]

_MOST_REPEATS = 7
_ENOUGH_US = 50_000
_HOLD_STEPS = 100_000


def device_identity() -> Json:
    """It has no platform, which keeps it apart from the same card under OpenCL."""
    if config.ENABLE_CUDASIM:
        return {"name": "CUDA simulator"}
    from numba.cuda.cudadrv.driver import get_version

    device = cuda.get_current_device()
    return {
        "vendor": "NVIDIA",
        "name": device.name.decode() if isinstance(device.name, bytes) else device.name,
        "compute_units": device.MULTIPROCESSOR_COUNT,
        "driver": "CUDA {}.{}".format(*get_version()),
    }


def fingerprint(kernel: Any, *others: object) -> str:
    """Changes with the kernel's code and options, its device functions and the constants in use."""
    return hashlib.sha256(repr([*_contents(kernel, set()), *others]).encode()).hexdigest()[:8]


def _contents(value: Any, seen: set[int]) -> Iterator[object]:
    if isinstance(value, int | float | complex | str | np.generic | np.dtype | type):
        yield value
    elif isinstance(value, tuple):
        for element in value:
            yield from _contents(element, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _contents(value.co_consts, seen)
    elif hasattr(value, "py_func") and id(value) not in seen:
        seen.add(id(value))
        function = value.py_func
        options = getattr(value, "targetoptions", {})
        yield [options.get(name) for name in ("fastmath", "max_registers", "opt", "debug")]
        loads = [each for each in dis.get_instructions(function) if each.opname == "LOAD_GLOBAL"]
        used = [function.__globals__.get(load.argval) for load in loads]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        yield from _contents((function.__code__, *used), seen)


@functools.cache
def _holder() -> Callable[[], None]:
    """Keeps the device busy for about a millisecond.

    Python takes longer to launch a kernel than many kernels run. Behind this, the events and the
    kernel are all in the queue before the first of them is reached.
    """

    def hold(cell: Any, steps: int) -> None:
        value = cell[0]
        for _ in range(steps):
            value = value * value + value
        cell[0] = value

    cell = cuda.to_device(np.zeros(1, np.float32))
    return functools.partial(cuda.jit(hold)[1, 1], cell, _HOLD_STEPS)


def as_device_array(argument: Any) -> Any:
    """Numba's view of an array on the device, or None for anything else."""
    if hasattr(argument, "copy_to_host"):
        return argument
    return cuda.as_cuda_array(argument) if hasattr(argument, "__cuda_array_interface__") else None


def _to_host(argument: Any) -> np.ndarray[Any, Any] | None:
    if isinstance(argument, np.ndarray):
        return argument.copy(order="K") if argument.ndim else None
    array = as_device_array(argument)
    return None if array is None else np.asarray(array.copy_to_host())


class Bench:
    """Copies of a launch's arguments. The caller's own arrays are never written.

    Arrays are known by their places among the arguments. One that is passed twice is copied once.
    """

    def __init__(self, arguments: Sequence[Any]) -> None:
        cuda.synchronize()
        self.initial: HostArrays = {}
        self._given = arguments
        self._firsts = [
            next(place for place, other in enumerate(arguments) if other is argument)
            for argument in arguments
        ]
        for place in sorted(set(self._firsts)):
            if (array := _to_host(arguments[place])) is not None:
                self.initial[place] = array
            elif isinstance(arguments[place], tuple) and any(map(np.ndim, arguments[place])):
                raise TypeError("arrays inside a tuple cannot be checked")
        self._kept = {place: cuda.to_device(array) for place, array in self.initial.items()}
        self._used = {place: cuda.to_device(array) for place, array in self.initial.items()}

    def on_host(self, function: Launch) -> HostArrays:
        """The arrays as a function of NumPy arrays leaves them."""
        arrays = {place: array.copy(order="K") for place, array in self.initial.items()}
        function(*self._arguments(arrays))
        return arrays

    def run(self, launch: Launch) -> HostArrays:
        """The arrays as one launch leaves them."""
        self._restore()
        launch(*self._arguments(self._used))
        cuda.synchronize()
        return {place: array.copy_to_host() for place, array in self._used.items()}

    def time_us(self, launch: Launch) -> float:
        """The median of a few launches, each on the initial values."""
        arguments = self._arguments(self._used)
        times: list[float] = []
        while len(times) < _MOST_REPEATS and sum(times) < _ENOUGH_US:
            self._restore()
            times.append(_time_once_us(functools.partial(launch, *arguments)))
        return max(statistics.median(times), 0.001)

    def _arguments(self, arrays: dict[int, Any]) -> list[Any]:
        return [arrays.get(first, self._given[first]) for first in self._firsts]

    def _restore(self) -> None:
        for place, array in self._used.items():
            array.copy_to_device(self._kept[place])


def _time_once_us(launch: Callable[[], object]) -> float:
    if config.ENABLE_CUDASIM:
        start_s = time.perf_counter()
        launch()
        return (time.perf_counter() - start_s) * 1e6
    start, end = cuda.event(), cuda.event()
    _holder()()
    start.record()
    launch()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000


def difference(got: HostArrays, want: HostArrays, rtol: float, atol: float) -> str | None:
    """The first element that differs. Integers are exact, and a NaN matches only a NaN."""
    for place, wanted in want.items():
        if np.array_equal(got[place], wanted):
            continue
        if wanted.dtype.kind in "fc":
            same = np.isclose(got[place], wanted, rtol, atol, equal_nan=True)
        else:
            same = got[place] == wanted
        if not same.all():
            index = [int(each) for each in np.unravel_index(np.argmin(same), same.shape)]
            return (
                f"argument {place + 1}{index} is {got[place][tuple(index)]}, "
                f"not {wanted[tuple(index)]}"
            )
    return None
