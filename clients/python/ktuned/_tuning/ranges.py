"""Ranges of sizes: how a caller writes one, and what a tuning of one returns."""

from collections.abc import Iterator
from copy import deepcopy
from html import escape

from .._answer import Answer
from .._errors import InputError
from .._tables import Table
from .._values import Json, Problem, plain
from .plot import Plot, plot_range
from .result import subject_of


def plain_sizes(*mappings: Problem | None) -> Json:
    """A Problem in which a Python `range` has become the protocol's `"LEAST..MOST"`."""
    entries = {name: value for each in mappings if each for name, value in each.items()}
    return {
        name: _range_text(name, value) if isinstance(value, range) else plain(name, value)
        for name, value in entries.items()
    }


def least_size(value: object) -> object | None:
    """A size itself, or the lower end of a range. None for what must be a choice."""
    if isinstance(value, str):
        return value.partition("..")[0] if value[:1].isdigit() else None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def is_range(value: object) -> bool:
    return isinstance(value, str) and ".." in value and least_size(value) is not None


def _range_text(name: str, sizes: range) -> str:
    if sizes.step != 1 or not sizes:
        raise InputError(
            f"{name}={sizes} must hold every size from its least to its most, with no step; "
            "ktune chooses those that it tunes"
        )
    return f"{sizes[0]}..{sizes[-1]}"


class RangeResult:
    """The Problems that were tuned in a range. Iterating gives the Answer of each.

    Attributes:
        table: a row for each: its sizes, `default_us`, `tuned_us`, `gain` and its Config.
        notes: what the daemon has to say of this tuning, in sentences.
    """

    def __init__(self, fields: Json) -> None:
        self._fields = fields
        self._answers = sorted(fields["answers"], key=lambda it: [*self._sizes(it).values()])
        self.table = Table(map(self._row, self._answers))
        self.notes: list[str] = list(fields["notes"])

    def __iter__(self) -> Iterator[Answer]:
        return map(Answer, self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    @property
    def json(self) -> Json:
        """All that the protocol gives, such as `tuned_range`."""
        return deepcopy(self._fields)

    def plot(self) -> Plot:
        """The default's time and the winner's at each Problem."""
        return plot_range(
            subject_of(self._fields), self._answers, [*self._fields["range"]["least"]]
        )

    def __repr__(self) -> str:
        return "\n".join([subject_of(self._fields), self.table.to_text(), *self._sentences()])

    def _repr_html_(self) -> str:
        text = "<br>".join(map(escape, self._sentences()))
        heading = f"<p><b>{escape(subject_of(self._fields))}</b><br>{text}</p>"
        return heading + self.table._repr_html_()

    def _sizes(self, answer: Json) -> Json:
        return {name: answer["problem"][name] for name in self._fields["range"]["least"]}

    def _row(self, answer: Json) -> Json:
        default_us, tuned_us = answer.get("default_time_us"), answer.get("time_us")
        gain = round(default_us / tuned_us, 2) if default_us and tuned_us else None
        own = self._sizes(answer) | {"default_us": default_us, "tuned_us": tuned_us, "gain": gain}
        config = answer["config"].items()
        return own | {f"config.{name}" if name in own else name: value for name, value in config}

    def _sentences(self) -> list[str]:
        if self._fields["stopped"] == "budget":
            return ["The budget is spent; the same call carries on.", *self.notes]
        return ["More Problems are unlikely to pay.", *self.notes]
