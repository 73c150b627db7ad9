"""What the first Config leaves in the copies, and whether another leaves the same."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .._errors import InputError
from ._copies import Buffer, View

# Compared at a time, which bounds the memory that a comparison takes.
_PIECE_BYTES = 1 << 24

# Another order of a long sum must pass, and `tl.dot` keeps only 10 bits of a float32's mantissa.
_RTOL = {"float64": 1e-9, "float32": 1e-3, "float16": 1e-2, "bfloat16": 3e-2}
_RTOL_OF_BYTES = 0.26


class Check(NamedTuple):
    """The arguments to compare, and the caller's tolerances."""

    names: tuple[str, ...]
    rtol: float | None
    atol: float | None

    @staticmethod
    def of(
        arguments: Sequence[str],
        check: bool | str | Iterable[str],
        rtol: float | None,
        atol: float | None,
    ) -> "Check":
        if isinstance(check, bool):
            check = arguments if check else ()
        names = (check,) if isinstance(check, str) else tuple(check)
        for name in names:
            if name not in arguments:
                raise InputError(f"check names {name!r}; the arguments are {', '.join(arguments)}")
        for name, value in (("rtol", rtol), ("atol", atol)):
            if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise InputError(f"{name} must be a finite number from 0 up, not {value!r:.80}")
        return Check(names, rtol, atol)

    def covers(self, view: View) -> bool:
        return view.name.partition("[")[0] in self.names


def default_rtol(view: View) -> float:
    """0 for integers."""
    name = str(view.dtype).removeprefix("torch.")
    return _RTOL.get(name, _RTOL_OF_BYTES if name.startswith("float8") else 0)


class _Piece:
    """A stretch of a Buffer, with what it holds when this is made."""

    def __init__(self, buffer: Buffer, view: View, span: slice, check: Check, rtol: float) -> None:
        self.name = view.name
        self._dtype = view.dtype
        self._first_index = (span.start - view.start_bytes) // view.element_bytes
        self._got = buffer.used[span]
        given = buffer.given[span]
        is_as_given = self._got.equal(given)
        self._want = given if is_as_given else self._got.clone()
        self.is_written = bool(self._got.any()) if buffer.cleared else not is_as_given
        self._rtol = rtol
        self._atol = check.atol or 0.0
        if check.atol is None and rtol and self.is_written:
            # A sum that cancels keeps the error of its terms, so small values are held to the
            # typical one. What the kernel did not write may be anything, and has no say.
            want = self._values(self._want)
            before = 0 if buffer.cleared else self._values(given)
            written = want[(want != before) & (want != 0) & want.isfinite()]
            self._atol = rtol * float(written.abs().median()) if len(written) else 0.0

    def difference(self) -> str | None:
        if self._got.equal(self._want):
            return None
        got, want = self._values(self._got), self._values(self._want)
        if self._rtol or self._atol:
            same = got.isclose(want, self._rtol, self._atol, True)
        else:
            same = got == want
        if same.all():
            return None
        at = int(same.byte().argmin())
        return (
            f"{self.name}[{self._first_index + at}] is {got[at].item():.9g}, "
            f"not {want[at].item():.9g}"
        )

    def _values(self, data: Any) -> Any:
        values = data.view(self._dtype)
        return values.double() if self._rtol or self._atol else values


class Expectation:
    """The Buffers' copies as they are when this is made."""

    def __init__(self, buffers: Sequence[Buffer], check: Check) -> None:
        # A result is no more exact than the coarsest type that went into it. Products of floats
        # of one byte are summed in a wider type.
        rtols = [default_rtol(view) for buffer in buffers for view in buffer.views]
        least_rtol = min(max(rtols, default=0), _RTOL["bfloat16"])
        self._pieces: list[_Piece] = []
        for buffer in buffers:
            for view, span in _spans(buffer, check):
                rtol = default_rtol(view)
                if rtol:
                    rtol = max(rtol, least_rtol) if check.rtol is None else check.rtol
                self._pieces.append(_Piece(buffer, view, span, check, rtol))

    @property
    def is_blind(self) -> bool:
        """Whether a Config that does nothing would pass."""
        return not any(piece.is_written for piece in self._pieces)

    def difference(self) -> str | None:
        """The first element that differs now."""
        return next(filter(None, map(_Piece.difference, self._pieces)), None)

    def drop_differing(self) -> list[str]:
        """Stops comparing the arguments that differ now, and names them."""
        names = {piece.name for piece in self._pieces if piece.difference()}
        self._pieces = [piece for piece in self._pieces if piece.name not in names]
        return sorted(names)


def _spans(buffer: Buffer, check: Check) -> Iterator[tuple[View, slice]]:
    """A tensor answers for the bytes from its own start to that of the next in its Buffer."""
    views = sorted(buffer.views, key=lambda view: (view.start_bytes, check.covers(view)))
    bounds = [0, *(view.start_bytes for view in views[1:]), len(buffer.given)]
    for view, start, end in zip(views, bounds, bounds[1:], strict=False):
        stop = end - (end - start) % view.element_bytes
        for at in range(start, stop, _PIECE_BYTES) if check.covers(view) else ():
            yield view, slice(at, min(at + _PIECE_BYTES, stop))
