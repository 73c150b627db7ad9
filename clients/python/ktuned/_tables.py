"""Stored results as rows."""

import contextlib
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING

from ._daemon import KernelName, name_kernel, own_daemon
from ._values import Device, Json, Problem, given, plain_device, plain_values

if TYPE_CHECKING:
    import pandas

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Table(list[Json]):
    """Flat rows. Where names clash, a column is `config.NAME` or `problem.NAME`."""

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self)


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
    rows = _call("show", kernel, params)["trials"]
    return _table(rows, ["config"], ["status", "time_us", "evidence"])


def answers(kernel: KernelName | None = None, /, *, device: Device = None) -> Table:
    """The stored Answers: the Problem, the params, `kernel`, `device`, `source` and the times."""
    rows = _call("list", kernel, given(device=plain_device(device)))["answers"]
    for row in rows:
        row |= {"device": row["device"]["name"], "driver": row["device"].get("driver")}
    columns = ["kernel", "device", "driver", "source", "time_us", "default_time_us"]
    return _table(rows, ["problem", "config"], columns)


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
        | {"date": _EPOCH + timedelta(microseconds=row["date_us"]) if "date_us" in row else None}
        for row in rows
    )
