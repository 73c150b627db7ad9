"""Which Config to try next, and where its Trial is kept."""

import math
from typing import NamedTuple, Protocol

from .._lookup import shared_client
from .._study import Failure, Study, Trial
from ._record import Record
from ._target import Target

# Of the Configs that were added, so many are sure to be tried. The model chooses among the rest.
_MOST_FIRST = 32


class Outcome(NamedTuple):
    """A time, or a failure."""

    time_us: float = math.inf
    failure: Failure | None = None
    evidence: str = ""


class Search(Protocol):
    """Configs are places in the Target. Several may be out at once."""

    def ask(self) -> int | None: ...

    def tell(self, place: int, outcome: Outcome, build_s: float | None) -> None: ...

    def needs(self, place: int) -> bool:
        """Once `ask` has given nothing: whether this Config, which is out, is worth the wait."""

    def leaders(self) -> dict[int, float]:
        """Once `ask` has given nothing: the fastest Configs with their times."""

    def close(self, race: dict[int, float]) -> None: ...


class StudySearch:
    """The daemon's `model`. Every method may raise Error."""

    def __init__(self, target: Target, record: Record) -> None:
        self._target = target
        self._record = record
        added = record.added()
        self._first = added[:: len(added) // (_MOST_FIRST + 1) + 1]
        self._out: dict[int, Trial] = {}
        self._study = Study(
            target.name,
            target.rows,
            problem=target.problem,
            device=target.device,
            strategy="model",
            fresh=record.is_overturned(),
            first=[target.rows[place] for place in self._first],
        )

    def ask(self) -> int | None:
        if (trial := self._study.ask()) is None:
            return None
        place = self._place(trial.config)
        self._out[place] = trial
        return place

    def tell(self, place: int, outcome: Outcome, build_s: float | None) -> None:
        trial = self._out.pop(place)
        if outcome.failure:
            trial.reject(outcome.failure, outcome.evidence, build_s=build_s)
        else:
            trial.tell(outcome.time_us, build_s=build_s)

    def needs(self, place: int) -> bool:
        return self._study.stopped != "converged" or place in self._first

    def leaders(self) -> dict[int, float]:
        return {self._place(row): time_us for row, time_us in self._study.leaders}

    def close(self, race: dict[int, float]) -> None:
        self._study.close((self._target.rows[place], time_us) for place, time_us in race.items())
        self._record.trials = []
        self._record.finish()

    def _place(self, row: dict[str, object]) -> int:
        place = self._target.find(row)
        assert place is not None
        return place


class LocalSearch:
    """With no daemon: every Config in turn, with the Trials kept in the Record."""

    def __init__(self, target: Target, record: Record) -> None:
        self._target = target
        self._record = record
        if record.is_overturned():
            record.trials = []
        tried = {target.find(trial["config"]) for trial in record.trials}
        self._left = (place for place in range(len(target.rows)) if place not in tried)

    def ask(self) -> int | None:
        return next(self._left, None)

    def tell(self, place: int, outcome: Outcome, build_s: float | None) -> None:
        time_us = None if outcome.failure else outcome.time_us
        self._record.trials.append({"config": self._target.rows[place], "time_us": time_us})
        self._record.save()

    def needs(self, place: int) -> bool:
        return True

    def leaders(self) -> dict[int, float]:
        return {
            place: trial["time_us"]
            for trial in self._record.trials
            if (place := self._target.find(trial["config"])) is not None and trial.get("time_us")
        }

    def close(self, race: dict[int, float]) -> None:
        self._record.finish(self._target.rows[min(race, key=race.__getitem__)])


def may_use_daemon() -> bool:
    """Not under `KTUNE_SNAPSHOT`."""
    return bool(shared_client().homes)
