from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from ._errors import Error
from ._values import Json, assignments


class Answer(Mapping[str, Any]):
    """A Config, read like a dict, and where it came from. It never changes.

    Attributes:
        source: `pinned`, `tuned`, `stale`, `nearest` or `default`.
        time_us: the time measured for the Problem that it was tuned for, or None.
        warning: why the Config may not do what you expect, as when it is known to fail; or None.
        error: why nothing better could be served, or None. `error.kind` is stable.
    """

    __slots__ = ("_config", "_fields", "error", "source", "time_us", "warning")

    def __init__(self, fields: Json, error: Error | None = None) -> None:
        self._fields = fields
        self._config: Json = dict(fields["config"])
        self.source: str = fields.get("source", "default")
        self.time_us: float | None = fields.get("time_us")
        self.warning: str | None = fields.get("warning")
        self.error = error

    def __getitem__(self, param: str) -> Any:
        try:
            return self._config[param]
        except KeyError:
            raise KeyError(f"no param {param!r} in {self!r}") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._config)

    def __len__(self) -> int:
        return len(self._config)

    def __repr__(self) -> str:
        words = [self.source, *assignments(self._config)]
        if self.time_us is not None:
            words.append(f"({self.time_us:.4g} us)")
        words += [f"({remark})" for remark in (self.warning, self.error) if remark]
        return f"<Answer {' '.join(words)}>"

    @property
    def config(self) -> Json:
        return dict(self._config)

    @property
    def json(self) -> Json:
        """All that the protocol gives, such as `tuned_for`, and after a tuning `counts`."""
        return deepcopy(self._fields)

    @property
    def is_hit(self) -> bool:
        """Whether it was tuned or pinned for just this device, driver and Problem."""
        return self.source in ("tuned", "pinned")

    def with_defaults(self, defaults: Mapping[str, object]) -> "Answer":
        """With the params that it lacks taken from `defaults`."""
        return Answer({**self._fields, "config": {**defaults, **self._config}}, self.error)


def no_answer(error: Error) -> Answer:
    return Answer({"config": {}, "source": "default"}, error.with_traceback(None))
