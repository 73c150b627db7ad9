"""`tune_params` and `restrictions`."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._errors import InputError
from .._values import Json, plain
from ._formulas import Formulas, Params, as_function

# A Config, as the place of each param's value in its list.
Point = tuple[int, ...]

COSTS = ("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time")
RESULT_FIELDS = ("time", "times", "timestamp", "__error__", "evidence", *COSTS)
_TAKEN_NAMES = (*RESULT_FIELDS, "grid_size_x", "grid_size_y", "grid_size_z")


class Space:
    def __init__(self, tune_params: Mapping[str, Any], restrictions: Any) -> None:
        if not isinstance(tune_params, Mapping):
            raise InputError(f"tune_params must be a dict of lists, not {tune_params!r:.80}")
        self.params: Params = {name: _values(name, given) for name, given in tune_params.items()}
        self._places = {
            name: {plain(name, value): place for place, value in enumerate(values)}
            for name, values in self.params.items()
        }
        listed = restrictions if isinstance(restrictions, list | tuple) else [restrictions]
        self._restrictions = [self._of_a_dict(each) for each in listed if each is not None]
        self._tests = [as_function("restrictions", each) for each in self._restrictions]

    def config(self, point: Point) -> Json:
        """With the script's own objects as its values."""
        entries = zip(self.params.items(), point, strict=True)
        return {name: values[place] for (name, values), place in entries}

    def find(self, config: Mapping[str, Any]) -> Point | None:
        """None for a Config that is outside."""
        try:
            point = tuple(places[config[name]] for name, places in self._places.items())
        except KeyError:
            return None
        return point if self._allows(self.config(point)) else None

    def points(self, fits: Callable[[Json], bool]) -> Iterator[Point]:
        for point in itertools.product(*(range(len(values)) for values in self.params.values())):
            config = self.config(point)
            if fits(config) and self._allows(config):
                yield point

    def constraints(self, formulas: Formulas) -> list[str]:
        """Those of a Spec whose Space is this one."""
        own = (formulas.constraints("restrictions", each) for each in self._restrictions)
        return [*itertools.chain(*own)]

    def _allows(self, config: Json) -> bool:
        try:
            return all(test(config) for test in self._tests)
        except ZeroDivisionError:
            return False

    def _of_a_dict(self, restriction: Any) -> Any:
        """A function may also take params by their names, or all of them in their order."""
        if isinstance(restriction, str):
            return restriction
        # The classes of python-constraint can be called too, but only by its solver.
        if not callable(restriction) or hasattr(restriction, "preProcess"):
            raise InputError(f"restrictions takes strings and functions, not {restriction!r:.80}")
        parameters = inspect.signature(restriction).parameters.values()
        names = [each.name for each in parameters if each.default is each.empty]
        if not set(names) <= set(self.params):
            if len(names) == 1:
                return restriction
            names = list(self.params)
        return lambda config: restriction(*(config[name] for name in names))


def _values(name: str, given: Any) -> list[Any]:
    place = f"tune_params[{name!r}]"
    if name in _TAKEN_NAMES or name.startswith("nvml_"):
        raise InputError(f"ktune cannot honour {place}: that name has another meaning")
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{place} must be a list of values, not {given!r:.80}")
    return list({plain(place, value): value for value in given}.values())
