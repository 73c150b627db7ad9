"""A tuning as an SVG picture, which needs no plotting library."""

import math
import os
from collections.abc import Iterable
from html import escape
from pathlib import Path

from .._values import Json, assignments

_WIDTH, _HEIGHT = 680, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 660, 76, 296
_FAILED_Y = 60
_CHARACTER_WIDTH = 8
_BLUE, _ORANGE, _RED, _GREY = "#2563eb", "#d97706", "#dc2626", "#6b7280"


class Plot:
    """A notebook shows it. Pointing at a mark there gives its Config.

    Attributes:
        svg: the picture's text.
    """

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def plot_search(title: str, trials: list[Json], default_config: Json) -> Plot:
    chart = _Chart(title, len(trials), (it["time_us"] for it in trials if it["status"] == "ok"))
    step = math.ceil(_round_step(max(len(trials), 1) / 8))
    chart.name("Trial", {at: str(at) for at in range(step, len(trials) + 1, step)}, "— best so far")
    steps: list[str] = []
    best_us = math.inf
    for number, trial in enumerate(trials, 1):
        config = " ".join(assignments(trial["config"]))
        if trial["status"] != "ok":
            chart.mark(number, None, _RED, f"{config}: {trial['status']}")
            continue
        colour = _ORANGE if trial["config"] == default_config else _GREY
        chart.mark(number, trial["time_us"], colour, config)
        if trial["time_us"] < best_us:
            best_us = trial["time_us"]
            x, y = chart.x(number), chart.y(best_us)
            steps.append(f"H{x}V{y}" if steps else f"M{x} {y}")
    chart.parts.append(f'<path d="{"".join(steps)}H{_RIGHT}" fill="none" stroke="{_BLUE}"/>')
    if any(trial["status"] != "ok" for trial in trials):
        chart.parts.append(_label(_LEFT - 8, _FAILED_Y + 4, "failed", "end", _RED))
    return chart.plot()


def plot_range(title: str, answers: list[Json], sizes: list[str]) -> Plot:
    """The Problems stand at even steps, since they may differ in several sizes."""
    fields = {"default_time_us": _ORANGE, "time_us": _BLUE}
    chart = _Chart(
        title, len(answers), (it[key] for it in answers for key in fields if it.get(key))
    )
    places = [",".join(str(answer["problem"][name]) for name in sizes) for answer in answers]
    room = _CHARACTER_WIDTH * (max(map(len, places), default=0) + 1)
    step = math.ceil(room * (len(places) + 1) / (_RIGHT - _LEFT))
    chart.name(",".join(sizes), dict([*enumerate(places, 1)][::step]), "● tuned")
    for number, answer in enumerate(answers, 1):
        for key, colour in fields.items():
            if answer.get(key):
                config = answer["config" if key == "time_us" else "default_config"]
                words = assignments(answer["problem"]) + assignments(config)
                chart.mark(number, answer[key], colour, " ".join(words))
    return chart.plot()


class _Chart:
    """Times on a logarithmic axis, over `count` places that are numbered from 1."""

    def __init__(self, title: str, count: int, shown_us: Iterable[float]) -> None:
        times_us = list(shown_us) or [1.0]
        self._count = count
        self._least_us = max(min(times_us), 1e-3) / 1.1
        self._most_us = max(*times_us, 1e-3) * 1.1
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            _label(_LEFT, 20, title, "start", "black"),
            _label(_LEFT - 8, _BOTTOM + 18, "µs", "end"),
        ]
        for time_us in _time_ticks(self._least_us, self._most_us):
            y = self.y(time_us)
            self.parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="#e5e7eb"/>')
            self.parts.append(_label(_LEFT - 8, y + 4, f"{time_us:,.10g}", "end"))

    def x(self, number: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * number / (self._count + 1), 1)

    def y(self, time_us: float) -> float:
        share = math.log(max(time_us / self._least_us, 1), self._most_us / self._least_us)
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)

    def name(self, axis: str, places: dict[int, str], blue: str) -> None:
        self.parts += [
            _label(_LEFT, 40, blue, "start", _BLUE),
            _label(_LEFT + 100, 40, "● default", "start", _ORANGE),
            _label((_LEFT + _RIGHT) / 2, _BOTTOM + 34, axis, "middle"),
            *(_label(self.x(at), _BOTTOM + 18, text, "middle") for at, text in places.items()),
        ]

    def mark(self, number: int, time_us: float | None, colour: str, tip: str) -> None:
        """One with no time stands above the others."""
        place = f'cx="{self.x(number)}" cy="{_FAILED_Y if time_us is None else self.y(time_us)}"'
        tip = escape(tip if time_us is None else f"{tip}: {time_us:.4g} µs")
        self.parts.append(f'<circle {place} r="3.5" fill="{colour}"><title>{tip}</title></circle>')

    def plot(self) -> Plot:
        return Plot("\n".join([*self.parts, "</svg>\n"]))


def _label(x: float, y: float, text: str, anchor: str, colour: str = _GREY) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, .. and their tenths that is no less."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)


def _time_ticks(least: float, most: float) -> list[float]:
    """Round times for a logarithmic axis. A short stretch of one is nearly linear."""
    if most < 6 * least:
        step = _round_step((most - least) / 6)
        ticks = [step * index for index in range(int(least / step), int(most / step) + 1)]
    else:
        factors = (1, 2, 5) if most < 1000 * least else (1,)
        ticks = [factor * 10.0**power for power in range(-3, 12) for factor in factors]
    return [tick for tick in ticks if least <= tick <= most]
