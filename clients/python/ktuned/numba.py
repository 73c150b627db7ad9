"""Tunes a Numba CUDA kernel's threads per block once per machine, and then serves it.

square = Kernel(square)    # a @cuda.jit kernel
square[n](x, y)            # in place of square[blocks, threads](x, y)

`vectorize` takes the place of Numba's, and does the same for an elementwise function.
"""

import contextlib
import functools
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numba

from ._answer import Answer, no_answer
from ._daemon import is_silent
from ._errors import Error, InputError
from ._kernels.numba_bench import (
    Bench,
    HostArrays,
    Launch,
    device_identity,
    difference,
    fingerprint,
)
from ._kernels.numba_ufunc import Ufunc
from ._lookup import shared_client
from ._study import Study
from ._values import Json

__all__ = ["Kernel", "vectorize"]

Shape = tuple[int, ...]

_PARAMS = ("tpb_x", "tpb_y", "tpb_z")

# By the number of dimensions: the default block, and the sizes to combine.
_COMMON_THREADS: dict[int, tuple[Shape, list[Shape]]] = {
    1: ((128,), [(32, 64, 128, 256, 512, 1024)]),
    2: ((16, 8), [(4, 8, 16, 32, 64, 128), (1, 2, 4, 8, 16, 32)]),
    3: ((8, 4, 4), [(2, 8, 32), (1, 4, 8), (1, 4, 16)]),
}


class Kernel:
    """A `@cuda.jit` kernel that is launched by how many threads it needs, with tuned blocks.

    The grid is rounded up to whole blocks, so the kernel must test its bounds. The first launch on
    a machine tunes it on copies of the arguments, for each set of argument types and each power of
    two that the extent rounds up to. Where no daemon can be had, it runs with the default.

    `threads` lists the blocks to try, the default first; a kernel whose shared memory has a fixed
    size needs it. A block counts only if it leaves every array as the default does, or as
    `reference` does: a function that takes the kernel's arguments, with NumPy arrays.

    Attributes:
        name: the Study's name, which changes with the kernel's code.
        answer: the Answer of the last launch.
    """

    _is_right_by_design = False

    def __init__(
        self,
        kernel: Any,
        *,
        threads: Iterable[int | Sequence[int]] | None = None,
        reference: Callable[..., object] | None = None,
        rtol: float = 1e-5,
        atol: float = 1e-8,
    ) -> None:
        if not hasattr(kernel, "forall"):
            raise InputError(f"{kernel!r} is not a @cuda.jit kernel")
        self._kernel = kernel
        self._threads = None if threads is None else [_shape(block) for block in threads]
        if self._threads is not None and not (self._threads and all(map(all, self._threads))):
            raise InputError("threads must list one block or more, none of them empty")
        self._reference = reference
        self._tolerance = rtol, atol
        self._served: dict[object, tuple[Answer, Shape]] = {}
        self.answer: Answer | None = None

    @functools.cached_property
    def name(self) -> str:
        """Read at the first launch, when the functions that the kernel calls are all defined."""
        checks = self._tolerance, self._reference is not None
        return f"{self._kernel.py_func.__name__}-{fingerprint(self._kernel, self._threads, checks)}"

    def __getitem__(self, extent: int | Sequence[int]) -> Launch:
        return self.over(extent)

    def over(self, extent: int | Sequence[int], stream: Any = 0) -> Launch:
        """The launch of at least `extent` threads, in 1 to 3 dimensions, x first."""
        return functools.partial(self._launch, _shape(extent), stream)

    def refresh(self) -> None:
        """Makes the next launches ask again. Nothing else changes a block that has been used."""
        self._served.clear()

    def _launch(self, extent: Shape, stream: Any, *arguments: Any) -> None:
        if 0 in extent:
            return
        bounds = tuple([1 << (size - 1).bit_length() for size in extent])
        key = bounds, *[getattr(argument, "dtype", type(argument)) for argument in arguments]
        if key not in self._served:
            self._served[key] = self._find(extent, bounds, arguments)
        self.answer, block = self._served[key]
        self._kernel[_blocks(extent, block), block, stream](*arguments)

    def _find(self, extent: Shape, bounds: Shape, arguments: Sequence[Any]) -> tuple[Answer, Shape]:
        blocks = list(dict.fromkeys(self._threads or _common_threads(len(extent))))
        if any(len(block) != len(extent) for block in blocks):
            raise InputError(f"the extent {extent} and the threads {blocks} differ in dimensions")
        problem: Json = dict(zip("xyz", bounds, strict=False))
        problem["types"] = ",".join(map(_type_name, arguments)).ljust(1, "-")
        if len(problem["types"]) > 200:
            problem["types"] = f"types-{fingerprint(problem['types'])}"
        client = shared_client()
        answer = client.get(self.name, problem, device=device_identity())
        if not answer.is_hit and client.homes and not is_silent(client.homes[0], client.timeout_s):
            answer = self._tune_or_explain(extent, blocks, problem, arguments)
        answer = answer.with_defaults(_config(blocks[0]))
        return answer, tuple(answer[param] for param in _PARAMS[: len(extent)])

    def _tune_or_explain(
        self, extent: Shape, blocks: list[Shape], problem: Json, arguments: Sequence[Any]
    ) -> Answer:
        try:
            # A fresh Study that is abandoned serves nothing, so the next program tunes in full.
            study = Study(
                self.name,
                map(_config, blocks),
                problem=problem,
                device=device_identity(),
                strategy="exhaustive",
                fresh=True,
            )
            with warnings.catch_warnings():
                # By its text, since Numba and numba-cuda give it different classes.
                warnings.filterwarnings("ignore", "(?s).*Grid size")
                return self._tune(study, extent, blocks[0], arguments)
        except Error as error:
            if error.kind == "wrong":
                raise
            if error.kind != "unavailable":
                warnings.warn(f"{self.name} is not tuned: {error}", stacklevel=4)
            return no_answer(error)

    def _tune(
        self, study: Study, extent: Shape, default: Shape, arguments: Sequence[Any]
    ) -> Answer:
        try:
            bench = Bench(arguments)
        except Exception as error:
            raise Error(f"its arguments cannot be copied: {error}") from error
        want = self._expected(bench, self._kernel[_blocks(extent, default), default])
        if not (self._is_right_by_design or difference(bench.initial, want, *self._tolerance)):
            raise Error("the launch changes no array, so a wrong block would go unseen")
        evidence = []
        for trial in study:
            block = tuple(trial[param] for param in _PARAMS[: len(extent)])
            try:
                launch = self._kernel[_blocks(extent, block), block]
                fault = difference(bench.run(launch), want, *self._tolerance)
                time_us = 0.0 if fault else bench.time_us(launch)
            except Exception as error:
                evidence.append(str(error))
                trial.reject("launch_failed", evidence[-1])
                continue
            if fault:
                evidence.append(fault)
                trial.reject("wrong", fault)
            else:
                trial.tell(time_us)
        answer = study.close()
        if not answer.json["counts"]["ok"]:
            if self._reference is None:
                raise Error(f"no block repeats the default's result: {evidence[0]}")
            raise Error(f"{self.name} disagrees with its reference: {evidence[0]}", "wrong")
        return answer

    def _expected(self, bench: Bench, default: Launch) -> HostArrays:
        """A kernel that does not compile raises here, as it would at a plain launch."""
        result = bench.run(default)
        return result if self._reference is None else bench.on_host(self._reference)


class _ElementwiseKernel(Kernel):
    """Its result cannot depend on the block, so it is tuned even if `out` holds that already."""

    _is_right_by_design = True


def vectorize(
    signatures: Any = (),
    *,
    target: str = "cpu",
    threads: Iterable[int] | None = None,
    **options: Any,
) -> Any:
    """As `numba.vectorize`. With `target="cuda"`, the threads per block are tuned as by `Kernel`.

    Other targets get Numba's own ufunc. `threads` lists the blocks to try, the default first.
    """
    if target != "cuda":
        return numba.vectorize(signatures, target=target, **options)
    if unknown := options.keys() - {"identity", "nopython"}:
        raise InputError(f'target="cuda" does not take {", ".join(sorted(unknown))}')
    if not signatures:
        raise InputError('target="cuda" needs signatures, such as ["float32(float32, float32)"]')
    listed = list(signatures) if isinstance(signatures, list | tuple) else [signatures]
    tuned = functools.partial(_ElementwiseKernel, threads=None if threads is None else [*threads])
    return functools.partial(Ufunc, signatures=listed, tuned=tuned)


def _shape(sizes: Any) -> Shape:
    with contextlib.suppress(TypeError):
        shape = tuple(map(operator.index, sizes if hasattr(sizes, "__len__") else [sizes]))
        if 1 <= len(shape) <= 3 and min(shape) >= 0:
            return shape
    raise InputError(f"give 1 to 3 whole numbers of threads, not {sizes!r:.80}")


def _common_threads(dimensions: int) -> list[Shape]:
    default, sizes = _COMMON_THREADS[dimensions]
    blocks = itertools.product(*sizes)
    return [
        default,
        *(block for block in blocks if dimensions == 1 or 64 <= math.prod(block) <= 512),
    ]


def _blocks(extent: Shape, block: Shape) -> Shape:
    return tuple([-(-size // threads) for size, threads in zip(extent, block, strict=True)])


def _config(block: Shape) -> Json:
    return dict(zip(_PARAMS, (*block, 1, 1), strict=False))


def _type_name(argument: Any) -> str:
    return str(getattr(argument, "dtype", type(argument).__name__)).replace(" ", "")
