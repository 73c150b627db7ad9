"""Stored results as rows."""

import contextlib
from datetime import datetime, timedelta, timezone
from html import escape
from typing import TYPE_CHECKING

from ._daemon import KernelName, name_kernel, own_daemon
from ._values import Device, Json, Problem, given, plain_device, plain_values

if TYPE_CHECKING:
    import pandas

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_SHOWN_ROWS = 60
_SHOWN_CHARACTERS = 200


class Table(list[Json]):
    """Flat rows. Where names clash, a column is `config.NAME` or `problem.NAME`."""

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self)

    def to_text(self) -> str:
        """With its columns aligned."""
        lines = _cells(self)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)

    def _repr_html_(self) -> str:
        columns, *rows = _cells(self[:_SHOWN_ROWS])
        lines = ["".join(f"<th>{escape(name)}</th>" for name in columns)]
        lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        rest = f"<p>and {len(self) - len(rows)} more rows</p>" if len(self) > len(rows) else ""
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{rest}"


def trials(
    kernel: KernelName,
    problem: Problem | None = None,
    /,
    *,
    device: Device = None,
    **entries: object,
) -> Table:
    """A Problem's Trials as they ran: the params, `status`, `time_us`, `evidence` and `date`."""
    params = given(problem=plain_values(problem, entries), device=plain_device(device))
    return trials_table(_call("show", kernel, params)["trials"])


def trials_table(rows: list[Json]) -> Table:
    """Of the Trials that `show` gives."""
    return _table(rows, ["config"], ["status", "time_us", "evidence"])


def answers(kernel: KernelName | None = None, /, *, device: Device = None) -> Table:
    """The stored Answers: the Problem, the params, `kernel`, `device`, `source` and the times."""
    rows = _call("list", kernel, given(device=plain_device(device)))["answers"]
    for row in rows:
        row |= {"device": row["device"]["name"], "driver": row["device"].get("driver")}
    columns = ["kernel", "device", "driver", "source", "time_us", "default_time_us"]
    return _table(rows, ["problem", "config"], columns)


def date_of(row: Json) -> datetime | None:
    return _EPOCH + timedelta(microseconds=row["date_us"]) if "date_us" in row else None


def _cells(rows: list[Json]) -> list[list[str]]:
    """The headings, and then each row. A column that is empty throughout is left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) is not None for row in rows)]
    return [columns, *([_cell(row.get(name)) for name in columns] for row in rows)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        value = f"{value:.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    elif isinstance(value, datetime):
        value = f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    return "" if value is None else str(value)[:_SHOWN_CHARACTERS]


def _call(method: str, kernel: KernelName | None, params: Json) -> Json:
    with contextlib.closing(own_daemon()) as channel:
        named = {} if kernel is None else name_kernel(channel, kernel)
        return channel.call(method, params | named, None)


def _table(rows: list[Json], groups: list[str], columns: list[str]) -> Table:
    taken = {*columns, "date"}
    titles: dict[tuple[str, str], str] = {}
    for group in groups:
        for name in dict.fromkeys(name for row in rows for name in row[group]):
            titles[group, name] = f"{group}.{name}" if name in taken else name
            taken.add(name)
    return Table(
        {titles[group, name]: value for group in groups for name, value in row[group].items()}
        | {column: row.get(column) for column in columns}
        | {"date": date_of(row)}
        for row in rows
    )
