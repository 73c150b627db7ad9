import contextlib
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from .._channel import Channel
from .._daemon import own_daemon
from .._errors import Error, InputError
from .._progress import print_notes
from .._tuning.jobs import run_job
from .._tuning.spec_dict import WrittenSpec
from .._values import Json, given, plain_values
from ._checks import add_checks
from ._formulas import as_function
from ._launch import Launch, Options, refuse, without_places
from ._results import Cache, describe, result_of
from ._search import Search
from ._space import Point, Space


class NoWinner(Error, RuntimeError):
    """No Config is correct. Kernel Tuner raises RuntimeError at the first that is not."""


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Any,
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Any = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Any = None,
    defines: Mapping[str, Any] | None = None,
    log: Any = None,
    iterations: int | None = None,
    block_size_names: Any = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: Any = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: Any = None,
    parallel: Any = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
) -> tuple[list[Json], Json]:
    """Tunes a kernel, and returns a dict for each Config and the environment, as Kernel Tuner does.

    `time` is a median in milliseconds, and `env["best_config"]` the best result. A Config that is
    wrong, crashes or does not build has `__error__` and `evidence` in place of a time. Without
    `iterations`, a Config is timed more often the closer it is to the best.

    The daemon keeps the Trials, so a call with the same source and data measures only new Configs.
    """
    started = time.monotonic()
    refuse(texmem_args=texmem_args, compiler=compiler, log=log, objectives=objectives)
    refuse(simulation_mode=simulation_mode, parallel=parallel, observers=observers)
    if not isinstance(metrics, Mapping | None):
        raise InputError(f"metrics must be a dict of functions or strings, not {metrics!r:.80}")
    formulas = {name: as_function("metrics", each) for name, each in (metrics or {}).items()}
    objective = objective or "time"
    search = Search(strategy, strategy_options, seed)
    ranking = search.ranking(objective, objective_higher_is_better, formulas)
    space = Space(tune_params, restrictions)
    options = Options(
        kernel_name,
        kernel_source,
        problem_size,
        arguments,
        space.params,
        (grid_div_x, grid_div_y, grid_div_z),
        lang,
        smem_args,
        cmem_args,
        compiler_options,
        defines,
        block_size_names,
    )
    launch = Launch(options)
    if iterations is not None and (not hasattr(iterations, "__index__") or iterations < 1):
        raise InputError(f"iterations must be a whole number from 1, not {iterations!r:.80}")
    launch.spec["samples"] = iterations
    checks = add_checks(launch, answer, atol, verify)

    with contextlib.closing(own_daemon()) as channel:
        row = launch.find_device(channel, device, platform)
        file = Cache(cache, options, row, objective) if cache else None
        if not quiet:
            print(f"Using: {row['name']}", flush=True)
            if search.strategy == "model" != search.name:
                print(f"ktune searches with its model in place of {search.name}.", flush=True)
        tuning = _Tuning(channel, launch, space, row, file.results(space) if file else {})
        try:
            with checks:
                found = tuning.run(search, progress=not quiet)
        except InputError as error:
            raise without_places(error) from error.__cause__
    if verbose:
        print_notes(tuning.job)

    correct = [result for result in found if "__error__" not in result]
    for result in correct:
        for name, formula in formulas.items():
            result[name] = formula(result)
    names = [*space.params, "time", *formulas]
    _report(found, names, quiet=quiet, verbose=verbose)
    if file:
        file.save(found)
    best = min(correct, key=ranking)
    if not quiet:
        print(f"\nBest for {objective}:\n{describe(best, names)}")
    env = {"iterations": iterations, "compiler_options": compiler_options, "best_config": best}
    return found, env | tuning.environment(time.monotonic() - started)


class _Tuning:
    """Gathers results from the cache file, then from the daemon's Trials, and then from a Job."""

    def __init__(
        self, channel: Channel, launch: Launch, space: Space, row: Json, cached: dict[Point, Json]
    ) -> None:
        self._channel = channel
        self._launch = launch
        self._space = space
        self._row = row
        self._cached = cached
        self.job: Json = {"spent": {}, "notes": []}

    def run(self, search: Search, progress: bool) -> list[Json]:
        most = search.most_results(lambda: sum(1 for _ in self._space.points(self._fits)))
        known = self._cached
        if not known or any(point not in known for point in self._space.points(self._fits)):
            known = self._measure(search, most, progress)
        points = sorted(known) if search.strategy == "exhaustive" else list(known)
        if most is not None and len(points) > most:
            timed = {point: it["time"] for point, it in known.items() if "__error__" not in it}
            ranked = [
                *sorted(timed, key=timed.__getitem__),
                *(it for it in known if it not in timed),
            ]
            fastest = set(ranked[:most])
            points = [point for point in points if point in fastest]
        return [known[point] for point in points]

    def environment(self, elapsed_s: float) -> Json:
        """Times are in milliseconds."""
        spent = self.job["spent"]
        parts = {
            "total_compile_time": "building_s",
            "total_verification_time": "checking_s",
            "total_benchmark_time": "running_s",
            "total_strategy_time": "searching_s",
            "total_framework_time": "preparing_s",
        }
        return {
            "device_name": self._row["name"],
            "platform_name": self._row["platform"],
            "driver_version": self._row["driver"],
            **{name: 1e3 * spent.get(part, 0) for name, part in parts.items()},
            "overhead_time": 1e3 * max(elapsed_s - sum(spent.values()), 0),
        }

    def _fits(self, config: Json) -> bool:
        return bool(self._launch.threads(config) <= self._row["max_work_group_size"])

    def _measure(self, search: Search, most: int | None, progress: bool) -> dict[Point, Json]:
        launch = self._launch
        launch.spec["constraints"] = self._space.constraints(launch.formulas)
        target = WrittenSpec(launch.spec).register(self._channel)
        target |= given(problem=launch.problem, device=self._row["index"])
        known: dict[Point, Json] = {}
        try:
            known = self._known(target)
            if most is None or most > len(known) or not known:
                order = search.order(None if most is None else most - len(known))
                order["known"] = [self._as_known(*entry) for entry in self._cached.items()]
                # The script gets the Trials' times, which the race's would contradict.
                self.job = run_job(
                    self._channel, "tune", target | order, progress, with_winner=False
                )
        except Error as error:
            if error.kind == "empty_space" and self._cached:
                return self._cached | known
            if error.kind != "no_winner":
                raise
        return self._known(target)

    def _as_known(self, point: Point, result: Json) -> Json:
        time_ms = None if "__error__" in result else result["time"]
        config = plain_values(self._space.config(point))
        return given(config=config, time_us=1e3 * time_ms if time_ms else None)

    def _known(self, target: Json) -> dict[Point, Json]:
        known = dict(self._cached)
        for trial in self._channel.call("show", target, None)["trials"]:
            point = self._space.find(trial["config"])
            if point is not None and point not in known:
                known[point] = result_of(self._space.config(point), trial)
        return known


def _report(results: list[Json], names: list[str], *, quiet: bool, verbose: bool) -> None:
    """Prints the results, warns of wrong ones even if `quiet`, and raises if none is correct."""
    failures = []
    for result in results:
        line = describe(result, names)
        if "__error__" in result:
            failures.append(f"{line}: {result.get('evidence', result['__error__'])}")
            if verbose:
                print(f"skipping {failures[-1]}")
        elif not quiet:
            print(line)
    if len(failures) == len(results):
        count = f"none of the {len(results)} Configs that were tried is correct"
        raise NoWinner("; ".join([count, *failures[:1]]), "no_winner")
    faults = [
        (describe(result, names), result["evidence"])
        for result in results
        if not result.get("evidence", "launch_failed").startswith("launch_failed")
    ]
    if faults:
        first = ": ".join(faults[0])
        warnings.warn(
            f"{len(faults)} of {len(results)} Configs failed, such as {first}", stacklevel=3
        )
