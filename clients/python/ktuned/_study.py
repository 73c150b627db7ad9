"""Studies: tunings whose Trials the caller runs and times."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from ._answer import Answer
from ._daemon import STEP_LIMIT_S, own_daemon
from ._errors import InputError
from ._values import Device, Json, Problem, given, plain, plain_device, plain_values

Failure = Literal["wrong", "build_failed", "launch_failed", "crashed", "timeout"]


class Trial(Mapping[str, Any]):
    """A Config to try, read like a dict. It is told or rejected once."""

    def __init__(self, config: Json, report: Callable[[Json], None]) -> None:
        self.config = config
        self._report = report

    def __getitem__(self, param: str) -> Any:
        return self.config[param]

    def __iter__(self) -> Iterator[str]:
        return iter(self.config)

    def __len__(self) -> int:
        return len(self.config)

    def __repr__(self) -> str:
        return f"<Trial {self.config}>"

    def tell(self, time_us: float, *, build_s: float | None = None) -> None:
        """Reports its time, once the caller has checked its result.

        With `build_s`, the search prefers Configs that build sooner.
        """
        self._report(plain_values(given(time_us=time_us, build_s=build_s)))

    def reject(
        self, status: Failure = "wrong", evidence: str = "", *, build_s: float | None = None
    ) -> None:
        self._report(plain_values(given(status=status, evidence=evidence, build_s=build_s)))


class Study:
    """A tuning as a loop. Later look-ups of `name` give the winner.

        study = ktuned.Study("my_gemm", {"tpb": [64, 32, 128]}, problem={"n": n}, device="cpu")
        for trial in study:
            trial.tell(time_us=measure(trial["tpb"]))
        best = study.close()

    `params` gives each param's values, the default first; or it is a list of whole Configs.
    `device` is any label, a row of `ktune devices` or a PyOpenCL device. The Study carries on from
    the stored Trials of its `name` and `version` unless `fresh`. `budget` counts new Trials, and
    `any_size` lets the winner serve other sizes. The Configs in `first` are tried early, even
    where the stored Trials would have ended the search.

    Attributes:
        stopped: why the last `ask` gave nothing: `budget`, `converged` or `exhausted`; or None.
        leaders: by then, the fastest Configs with their times, those of stored Trials included.
    """

    def __init__(
        self,
        name: str,
        params: Mapping[str, Iterable[object]] | Iterable[Mapping[str, object]],
        *,
        problem: Problem | None = None,
        device: Device = None,
        constraints: str | Iterable[str] = (),
        budget: int | None = None,
        strategy: str | None = None,
        seed: int | None = None,
        version: str | int | None = None,
        fresh: bool = False,
        any_size: bool = False,
        first: Iterable[Mapping[str, object]] = (),
    ) -> None:
        request = given(name=name, problem=plain_values(problem), device=plain_device(device))
        request |= _space(params, [constraints] if isinstance(constraints, str) else [*constraints])
        request |= plain_values(given(budget=budget, strategy=strategy, seed=seed, version=version))
        request |= {"fresh": fresh, "any_size": any_size, "first": [*map(plain_values, first)]}
        self._channel = own_daemon()
        self._number = self._channel.call("study.open", request, STEP_LIMIT_S)["study"]
        self._untold: dict[int, Json] = {}
        self._answer: Answer | None = None
        self.stopped: str | None = None
        self.leaders: list[tuple[Json, float]] = []

    def __iter__(self) -> "Study":
        return self

    def __next__(self) -> Trial:
        """The Study closes itself after the last."""
        if self._answer is not None:
            raise StopIteration
        for config in self._untold.values():
            raise InputError(f"tell or reject the Trial {config} before asking for the next")
        if (trial := self.ask()) is None:
            self.close()
            raise StopIteration
        return trial

    def ask(self) -> Trial | None:
        """The next Trial, while any number of others are out. A later tell may revive a search."""
        asked = self._call("study.ask", {})
        self.stopped = asked.get("stopped")
        if asked.get("done"):
            self.leaders = [(each["config"], each["time_us"]) for each in asked.get("leaders", ())]
            return None

        def report(outcome: Json) -> None:
            self._call("study.tell", {"trial": asked["trial"], **outcome})
            del self._untold[asked["trial"]]

        self._untold[asked["trial"]] = asked["config"]
        return Trial(asked["config"], report)

    def close(self, race: Iterable[tuple[Mapping[str, object], float]] = ()) -> Answer:
        """Ends the Study if it has not ended, and gives its Answer: empty if no Trial passed.

        `race` pairs Configs with their times side by side, which decide in place of the Trials.
        """
        if self._answer is None:
            entries = [
                {"config": plain_values(config), "time_us": plain("time_us", time_us)}
                for config, time_us in race
            ]
            self._answer = Answer(self._call("study.close", {"race": entries}))
            self._channel.close()
        return self._answer

    def _call(self, method: str, params: Json) -> Json:
        if self._answer is not None:
            raise InputError("the Study is closed", "unknown_study")
        return self._channel.call(method, {"study": self._number, **params}, STEP_LIMIT_S)


def _space(params: Any, constraints: list[str]) -> Json:
    if isinstance(params, Mapping):
        lists = {name: _param_values(name, values) for name, values in params.items()}
        return {"params": lists, "constraints": constraints}
    if constraints:
        raise InputError("a list of Configs takes no constraints; leave out those that break them")
    configs = [plain_values(config) for config in params]
    columns = list(configs[0]) if configs else []
    for config in configs:
        if config.keys() != set(columns):
            raise InputError(f"the Config {config} must have the first one's params: {columns}")
    if not configs:
        raise InputError("a Study needs at least one Config", "empty_space")
    return {"columns": columns, "candidates": [[row[name] for name in columns] for row in configs]}


def _param_values(name: str, values: Any) -> list[object]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"the param {name} needs a list of values, such as [{values!r}]")
    return [plain(name, value) for value in values]
