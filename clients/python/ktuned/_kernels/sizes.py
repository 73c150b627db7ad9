"""Works out the sizes that a caller left open from its arrays, and holds arrays to the sizes."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping

from .._errors import InputError
from .._values import Json, assignments
from .types import PlanArguments

Sizes = dict[str, int]
# An argument's shape and bytes. A plain buffer has no shape, and an image counts no bytes.
Extent = tuple[tuple[int, ...] | None, int]

# A product does not say which factor is which axis, but these names do. Lower is further left.
_AXES = {"depth": 0, "height": 1, "h": 1, "rows": 1, "width": 2, "w": 2, "cols": 2, "columns": 2}


def settle(plan: PlanArguments, given: Iterable[str], extents: Mapping[str, Extent]) -> Sizes:
    """The sizes that the arrays call for, beside the `given` ones that `plan` was made for.

    It is empty where they disagree, or where `plan` has them already. `check` has the last word.
    """
    fixed = _fixed_sizes(plan, given)
    arrays = [array for array in _arrays(plan, extents) if array.sizes - fixed.keys()]
    solutions = list(_solutions(arrays, fixed))
    if not solutions:
        return {}
    settled = {
        name: value
        for name, value in solutions[0].items()
        if name not in fixed and all(other.get(name) == value for other in solutions)
    }
    is_new = any(value != plan.sizes[name]["value"] for name, value in settled.items())
    return settled if is_new else {}


def check(plan: PlanArguments, given: Iterable[str], extents: Mapping[str, Extent]) -> list[str]:
    """Raises InputError for an argument that contradicts the Plan's sizes, and lists the doubts.

    An array may hold more than is used if the caller gave its sizes, or left them at defaults that
    another array bears out.
    """
    arrays = _arrays(plan, extents)
    known = set(_fixed_sizes(plan, given))
    if any(array.sizes - known and not array.fits for array in arrays):
        borne_out = {size for array in arrays if array.fits for size in array.sizes}
        unsure = [array for array in arrays if array.sizes - known]
        if any(array.is_short or not array.sizes <= known | borne_out for array in unsure):
            raise InputError(_why_unsettled(unsure, known))
    for name, (_, size_bytes) in extents.items():
        if "image" not in plan.buffers[name] and size_bytes < plan.size_bytes(name):
            raise InputError(
                f"{name} has {size_bytes} bytes, and the Problem needs {plan.size_bytes(name)}"
            )
    return [doubt for array in arrays if not array.fits and (doubt := array.check_part())]


def has_open_sizes(plan: PlanArguments, given: Iterable[str]) -> bool:
    read = {size for name in plan.buffers for it in _factors(plan, name) for size in it["sizes"]}
    return not read <= _fixed_sizes(plan, given).keys()


def _factors(plan: PlanArguments, buffer: str) -> list[Json]:
    """The Plans of an older daemon have none, so their sizes stay as they are."""
    return list(plan.buffers[buffer].get("factors", ()))


def _fixed_sizes(plan: PlanArguments, given: Iterable[str]) -> Sizes:
    """Those that were given, and those whose default follows from them."""
    names = set(given)
    for _ in plan.sizes:
        names |= {
            name
            for name, size in plan.sizes.items()
            if size["follows"] and names.issuperset(size["follows"])
        }
    return {name: size["value"] for name, size in plan.sizes.items() if name in names}


class _Array:
    """An array or an image, beside what the Plan says of its buffer."""

    def __init__(self, plan: PlanArguments, name: str, shape: tuple[int, ...], size_bytes: int):
        self.name = name
        self._shape = shape
        self._is_flat = sum(side > 1 for side in shape) < 2
        self._planned = {size: entry["value"] for size, entry in plan.sizes.items()}
        self._factors = _factors(plan, name)
        self._varying = [factor for factor in self._factors if factor["sizes"]]
        self.sizes = {size for factor in self._varying for size in factor["sizes"]}
        self._image = plan.buffers[name].get("image")
        if self._image:
            self._length = math.prod(shape)
            self.fits = list(shape) == self._image["extent"]
            self.is_short = any(a < b for a, b in zip(shape, self._image["extent"], strict=True))
        else:
            self._length = size_bytes // plan.types[name].size_bytes
            self.fits = self._length == plan.buffers[name]["size"]
            self.is_short = self._length < plan.buffers[name]["size"]

    def __str__(self) -> str:
        if self._image:
            return f"{self.name} is {' x '.join(map(str, self._shape))}"
        if len(self._shape) > 1:
            return f"{self.name} has the shape {self._shape}"
        return f"{self.name} has {self._length} value{'s' * (self._length != 1)}"

    def options(self, known: Sizes) -> list[Sizes] | None:
        """The values of its other sizes with which it fits exactly, or None if it cannot tell."""
        if not all("step" in factor for factor in self._varying):
            return None
        unknown = self.sizes - known.keys()
        if self._image:
            sides = zip(self._factors, self._shape, strict=False)
            found = self._sizes_of([(it, side) for it, side in sides if it["sizes"]], known)
            return [] if found is None else [found]
        if len(unknown) > 1:
            return self._by_shape(known) or None
        found = known | {size: self._least_to_fill(size, known) for size in unknown}
        return [found] if self._need(found) == self._length and self._has_a_side(found) else []

    def check_part(self) -> str | None:
        """The doubt, if any, about using a part of it. Raises InputError if that must be wrong."""
        if self._image:
            sides = " x ".join(map(str, self._image["extent"]))
            if self.is_short:
                wanted = f"{sides} {self._image['channels']} {self._image['type']}"
                raise InputError(f"{self}, and the Problem needs {wanted}")
            return f"{self}, of which only {sides} is used" if self.sizes else None
        if len(self._varying) < 2:
            return None
        sizes = " ".join(assignments({size: self._planned[size] for size in sorted(self.sizes)}))
        if self._is_flat:
            return f"{self}, of which {sizes} uses only the first {self._need(None)}"
        if not self._has_whole_rows():
            raise InputError(
                f"{self}, which contradicts {sizes}; leave the sizes out to have them taken from "
                "the arrays, or pass a flat slice of the part that is meant"
            )
        return None

    def _least_to_fill(self, size: str, known: Sizes) -> int:
        values = range(1 << 62)
        return bisect.bisect_left(
            values, self._length, key=lambda it: self._need(known | {size: it})
        )

    def _need(self, sizes: Sizes | None) -> int:
        """Its buffer's length with these sizes, or with None, the Plan's."""
        return math.prod(max(self._value(factor, sizes), 0) for factor in self._factors)

    def _value(self, factor: Json, sizes: Sizes | None) -> int:
        if sizes is None or not factor["sizes"]:
            return int(factor["value"])
        [size] = factor["sizes"]
        return int(factor["value"] + factor["step"] * (sizes[size] - self._planned[size]))

    def _sizes_of(self, sides: Iterable[tuple[Json, int]], known: Sizes) -> Sizes | None:
        """`known` with the sizes that give each factor its side, if there are such."""
        found = dict(known)
        for factor, side in sides:
            [size] = factor["sizes"]
            steps, rest = divmod(side - factor["value"], factor["step"])
            value = self._planned[size] + steps
            if rest or found.setdefault(size, value) != value:
                return None
        return found

    def _by_shape(self, known: Sizes) -> list[Sizes]:
        """Each way to give the open factors an axis. The other axes hold what is left."""
        factors = [factor for factor in self._varying if factor["sizes"][0] not in known]
        options = []
        for axes in itertools.permutations(range(len(self._shape)), len(factors)):
            placed = sorted(zip(axes, factors, strict=True), key=lambda pair: pair[0])
            ranks = [_AXES[name] for _, it in placed if (name := it["sizes"][0].lower()) in _AXES]
            found = self._sizes_of([(it, self._shape[axis]) for axis, it in placed], known)
            if found and ranks == sorted(ranks) and self._need(found) == self._length:
                options.append(found)
        return options

    def _has_a_side(self, sizes: Sizes) -> bool:
        """Whether its shape bears these out, or says nothing about them."""
        sides = {self._value(factor, sizes) for factor in self._varying}
        return self._is_flat or len(self._varying) < 2 or not sides.isdisjoint(self._shape)

    def _has_whole_rows(self) -> bool:
        """Whether it is the planned array with more rows, so that its start is that array."""
        row = self._length // next(side for side in self._shape if side > 1)
        need = self._need(None)
        return any(row * factor["value"] == need for factor in self._varying)


def _arrays(plan: PlanArguments, extents: Mapping[str, Extent]) -> list[_Array]:
    return [
        _Array(plan, name, shape, size_bytes)
        for name, (shape, size_bytes) in extents.items()
        if shape is not None
    ]


def _solutions(arrays: list[_Array], known: Sizes) -> Iterator[Sizes]:
    """Takes first the arrays with the fewest open sizes, whose lengths tell the most."""
    for array in sorted(arrays, key=lambda it: len(it.sizes - known.keys())):
        if (options := array.options(known)) is not None:
            for option in options:
                yield from _solutions([other for other in arrays if other is not array], option)
            return
    yield known


def _why_unsettled(arrays: list[_Array], known: set[str]) -> str:
    sizes = sorted({size for array in arrays for size in array.sizes} - known)
    them = "them" if len(sizes) > 1 else "it"
    return (
        f"the arrays do not settle {' and '.join(sizes)}: {', '.join(map(str, arrays))}; "
        f"give {them} to the Kernel, or pass arrays whose shapes do"
    )
