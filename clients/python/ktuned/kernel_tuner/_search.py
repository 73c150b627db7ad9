"""`strategy`, `strategy_options` and `objective`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from .._errors import InputError
from .._values import Json, given, plain_values

_BLIND = {"brute_force": "exhaustive", "random_sample": "random"}
# Each of these learns from the times so far, which ktune leaves to its model.
_GUIDED = (
    *("adaptive_tabu_greywolf", "basinhopping", "bayes_opt", "diff_evo", "dual_annealing"),
    *("firefly_algorithm", "genetic_algorithm", "greedy_ils", "greedy_mls", "hybrid_vndx"),
    *("minimize", "mls", "ordered_greedy_mls", "pso", "simulated_annealing", "skopt", "model"),
)
_USUAL_FRACTION = 0.1


class Search:
    def __init__(self, strategy: Any, options: Mapping[str, Any] | None, seed: int | None) -> None:
        name = strategy or "brute_force"
        if not isinstance(name, str) or name not in (*_BLIND, *_GUIDED):
            known = ", ".join([*_BLIND, *_GUIDED])
            raise InputError(f"ktune cannot honour the strategy {name!r:.80}; it takes {known}")
        self.name = name
        self.strategy = _BLIND.get(name, "model")
        self._options = plain_values(
            given(**{key: (options or {}).get(key) for key in self._known()})
        )
        self._seed = seed
        for key in options or {}:
            if key not in self._known():
                raise InputError(
                    f"ktune cannot honour strategy_options[{key!r}]: with {name} it takes only "
                    + ", ".join(self._known())
                )
        for key, value in self._options.items():
            if isinstance(value, str) or value <= 0 or (key == "fraction" and value > 1):
                raise InputError(f"strategy_options[{key!r}] cannot be {value!r}")

    def most_results(self, space_size: Callable[[], int]) -> int | None:
        if "max_fevals" in self._options:
            return math.ceil(float(self._options["max_fevals"]))
        if self.strategy == "random":
            return math.ceil(space_size() * float(self._options.get("fraction", _USUAL_FRACTION)))
        return None

    def order(self, budget: int | None) -> Json:
        """A Job's params."""
        time_limit = self._options.get("time_limit")
        return plain_values(
            given(strategy=self.strategy, seed=self._seed, budget=budget, budget_s=time_limit)
        )

    def ranking(
        self, objective: Any, higher_is_better: bool | None, metrics: Mapping[str, Any]
    ) -> Callable[[Json], float]:
        """What is least for the best result."""
        if objective not in ("time", *metrics):
            raise InputError(f"the objective {objective!r} is neither time nor one of the metrics")
        if higher_is_better is None:
            if objective != "time" and not objective.upper().endswith(("/S", "FLOPS", "/W", "/J")):
                raise InputError(f"give objective_higher_is_better for the objective {objective}")
            higher_is_better = objective != "time"
        if self.strategy == "model" and (objective != "time" or higher_is_better):
            raise InputError(
                f"ktune cannot honour the objective {objective} with {self.name}, as its model "
                "looks for the least time; leave it out, or use brute_force or random_sample"
            )
        sign = -1 if higher_is_better else 1
        return lambda result: float(sign * result[objective])

    def _known(self) -> list[str]:
        return ["max_fevals", "time_limit", *(["fraction"] if self.strategy == "random" else [])]
