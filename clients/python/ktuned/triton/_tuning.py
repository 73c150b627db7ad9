"""One tuning: the judge, the search with builds beside it, and the race."""

import contextlib
import math
import statistics
import warnings

from triton.compiler.errors import CompilationError
from triton.errors import TritonError
from triton.runtime.errors import PTXASError

from .._errors import Error
from ._bench import Bench
from ._builders import Builders
from ._record import Record
from ._searches import LocalSearch, Outcome, Search, StudySearch, may_use_daemon
from ._target import Target

# A Trial only has to find the leaders, so it is a fifth as long as Triton's. The race is exact.
_TRIAL_MS = 20
_RACE_MS = 30
_RACE_ROUNDS = 3
_MOST_ENTRANTS = 8
_ENTRANTS_WITHIN = 1.1
_LEAST_TIME_US = 0.001


class Tuning:
    """Configs are places in the Target.

    Attributes:
        tried: the Configs that got a Trial.
        timings_ms: of those and of the race's entrants, as Triton's `configs_timings`.
    """

    def __init__(self, target: Target, bench: Bench) -> None:
        self._target = target
        self._bench = bench
        self._record = Record(target)
        self._builders = Builders(lambda place: bench.prepare(target.configs[place]))
        self._judge: int | None = None
        self._wrong: dict[int, str] = {}
        self.tried: set[int] = set()
        self.timings_ms: dict[int, list[float]] = {}

    def run(self) -> int:
        """The winner."""
        self._record.begin()
        with contextlib.closing(self._builders):
            # It compiles while the daemon starts.
            self._builders.order(0)
            winner = self._with_daemon() if may_use_daemon() else None
            if winner is None:
                winner = self._with(LocalSearch(self._target, self._record))
        for place, evidence in sorted(self._wrong.items())[:1]:
            warnings.warn(
                f"{self._target.label}: {len(self._wrong)} of {len(self.timings_ms)} Configs were "
                f"left out, because their output is not the first's. With "
                f"{self._target.configs[place]}, {evidence}. If that is right too, give autotune "
                "`check`, `rtol` or `atol`.",
                stacklevel=1,
            )
        return winner

    def _with_daemon(self) -> int | None:
        try:
            return self._with(StudySearch(self._target, self._record))
        except Error as error:
            if error.kind == "build_failed":
                raise
            if error.kind != "unavailable":
                warnings.warn(
                    f"{self._target.label} is tuned with no daemon: {error}", stacklevel=1
                )
            return None

    def _with(self, search: Search) -> int:
        self._search(search)
        self._builders.cancel()
        race = self._race(search.leaders())
        search.close(race)
        return min(race, key=race.__getitem__)

    def _search(self, search: Search) -> None:
        builders = self._builders
        out: list[int] = []
        while True:
            builders.collect(wait=False)
            # The model is asked as late as can be: when a builder is free, and the Trials keep up.
            spent = False
            while not spent and len(builders.busy) < builders.count and self._has_room(out):
                place = search.ask()
                spent = place is None
                if place is not None:
                    out.append(place)
                    builders.order(place)
            self._find_judge()
            if ready := [place for place in out if place not in builders.busy]:
                out.remove(ready[0])
                self._tell(search, ready[0])
            elif spent and not any(map(search.needs, out)):
                return
            else:
                builders.collect(wait=True)

    def _has_room(self, out: list[int]) -> bool:
        """Where nothing needs building, one Config is out at a time."""
        busy = self._builders.busy
        waiting = sum(place not in busy for place in out)
        return waiting <= len(busy)

    def _find_judge(self) -> int:
        """The first Config that runs. If none does, the first one's error is raised."""
        errors: list[Exception] = []
        while self._judge is None:
            place = len(errors)
            if place == len(self._target.configs):
                raise errors[0]
            try:
                if fault := self._builders.wait_for(place).fault:
                    errors.append(Error(f"{self._target.label}: {fault.evidence}", "build_failed"))
                else:
                    self._bench.judge(self._target.configs[place], self._target.label)
                    self._judge = place
            except TritonError as error:
                errors.append(error)
        return self._judge

    def _tell(self, search: Search, place: int) -> None:
        self.tried.add(place)
        build_s = self._builders.wait_for(place).build_s
        try:
            outcome = self._try(place, _TRIAL_MS)
        except Exception as error:
            # A fault ends this process's use of the card. The next process is spared the Config.
            if self._has_faulted():
                with contextlib.suppress(Error):
                    search.tell(place, Outcome(failure="crashed", evidence=str(error)), build_s)
            raise
        search.tell(place, outcome, build_s)

    def _has_faulted(self) -> bool:
        try:
            self._bench.device.synchronize()
        except Exception:
            return True
        return False

    def _try(self, place: int, span_ms: float) -> Outcome:
        config = self._target.configs[place]
        self.timings_ms[place] = [math.inf] * 3
        if fault := self._builders.wait_for(place).fault:
            return fault
        try:
            if evidence := self._bench.difference(config):
                self._wrong[place] = evidence
                self._record.dispute()
                return Outcome(failure="wrong", evidence=evidence)
            self.timings_ms[place] = self._bench.time_ms(config, span_ms)
        except (CompilationError, PTXASError) as error:
            return Outcome(failure="build_failed", evidence=str(error))
        except TritonError as error:
            return Outcome(failure="launch_failed", evidence=str(error))
        if not math.isfinite(time_us := self.timings_ms[place][0] * 1000):
            return Outcome(failure="launch_failed", evidence="do_bench gave no finite time")
        return Outcome(max(time_us, _LEAST_TIME_US))

    def _race(self, leaders: dict[int, float]) -> dict[int, float]:
        """Checks and times the leaders again, in turns, while no builder runs.

        Some may come from an earlier process, and so from other data or another first Config.
        """
        ranked = sorted(leaders, key=leaders.__getitem__)[:_MOST_ENTRANTS]
        while ranked:
            limit_us = leaders[ranked[0]] * _ENTRANTS_WITHIN
            entrants = [place for place in ranked if leaders[place] <= limit_us]
            if race := self._heat(entrants):
                return race
            ranked = ranked[len(entrants) :]
        judge = self._find_judge()
        return self._heat([judge]) or {judge: _LEAST_TIME_US}

    def _heat(self, entrants: list[int]) -> dict[int, float]:
        for place in entrants:
            self._builders.order(place)
        for place in entrants:
            self._builders.wait_for(place)
        times: dict[int, list[float]] = {place: [] for place in entrants}
        for _ in range(_RACE_ROUNDS if len(entrants) > 1 else 1):
            for place in list(times):
                if (outcome := self._try(place, _RACE_MS)).failure:
                    del times[place]
                else:
                    times[place].append(outcome.time_us)
        return {place: statistics.median(each) for place, each in times.items()}
