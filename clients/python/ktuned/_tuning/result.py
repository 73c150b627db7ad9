"""What the tuning of one Problem returns."""

from html import escape

from .._answer import Answer
from .._tables import Table, trials_table
from .._values import Json, assignments
from .plot import Plot, plot_search

_SHOWN_CORRECT = 10
_SHOWN_FAILED = 5


class Result(Answer):
    """The winner of a tuning, read like a dict. A notebook shows it with the fastest Trials.

    Attributes:
        trials: the Problem's Trials in the order in which they ran, as `ktuned.trials` has them.
        notes: what the daemon has to say of this tuning, in sentences.
    """

    __slots__ = ("_rows", "notes", "trials")

    def __init__(self, fields: Json, rows: list[Json]) -> None:
        super().__init__(fields)
        self._rows = rows
        self.trials: Table = trials_table(rows)
        self.notes: list[str] = list(fields["notes"])

    def plot(self) -> Plot:
        """Each Trial's time, and the best so far."""
        return plot_search(subject_of(self._fields), self._rows, self._fields["default_config"])

    def _repr_html_(self) -> str:
        fields = self._fields
        winner = f"{' '.join(assignments(self))} takes {fields['time_us']:.4g} µs"
        if default_time_us := fields["default_time_us"]:
            winner += f", {default_time_us / fields['time_us']:.2f}x the speed of the default"
        counts = ", ".join(f"{count} {name}" for name, count in fields["counts"].items() if count)
        sentences = [f"{winner}.", f"Trials: {counts}.", self.warning, *self.notes]
        correct = sorted(
            (row for row in self._rows if row["status"] == "ok"), key=lambda row: row["time_us"]
        )
        failed = [row for row in self._rows if row["status"] != "ok"]
        shown = trials_table(correct[:_SHOWN_CORRECT] + failed[:_SHOWN_FAILED])
        for row in shown:
            del row["date"]
        text = "<br>".join(escape(each) for each in sentences if each)
        return f"<p><b>{escape(subject_of(fields))}</b><br>{text}</p>{shown._repr_html_()}"


def subject_of(result: Json) -> str:
    words = [result["kernel"], *assignments(result["problem"])]
    return f"{' '.join(words)} on {result['device']['name']}"
