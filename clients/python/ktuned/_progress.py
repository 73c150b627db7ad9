"""A Job's progress, on stderr or in a notebook's cell."""

import shutil
import sys
import time
from html import escape
from typing import Any

from ._values import Json, assignments

_BAR_CELLS = 20
_LOG_PERIOD_S = 3.0
# Jupyter stops showing a cell's output if that comes too fast.
_NOTEBOOK_PERIOD_S = 0.1


class ProgressBar:
    """One line that is redrawn on a terminal or in a notebook. A log gets one every few seconds."""

    def __init__(self) -> None:
        self._display = _notebook_display()
        self._live = self._display is None and sys.stderr.isatty()
        self._period_s = _LOG_PERIOD_S if self._display is None else _NOTEBOOK_PERIOD_S
        self._share = 0.0
        self._width = 0
        self._next_line = 0.0

    def show(self, job: Json) -> None:
        if job["state"] not in ("queued", "running"):
            return
        # The estimate moves both ways, and a bar should not.
        self._share = max(self._share, _share_done(job))
        if self._live or time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + self._period_s
            self._write(job["kernel"], _state_text(job))

    def finish(self, result: Json, *, with_winner: bool = True) -> None:
        self._share = 1.0
        text = _counted(result["new_trials"], "new Trial")
        if "answers" in result:
            text += f", {_counted(len(result['answers']), 'Problem')}"
        elif with_winner:
            text += f", {_best_text(result, result.get('default_time_us'))}"
        self._write(result["kernel"], text)

    def close(self) -> None:
        if self._width:
            print(file=sys.stderr)

    def _write(self, kernel: str, text: str) -> None:
        bar = "#" * round(min(self._share, 1) * _BAR_CELLS)
        line = f"{kernel} [{bar:{_BAR_CELLS}}] {text}"
        if self._display is not None:
            html = (
                f'{escape(kernel)} <progress value="{self._share:.3f}"></progress> {escape(text)}'
            )
            self._display.update({"text/plain": line, "text/html": html}, raw=True)
            return
        if not self._live:
            print(line, file=sys.stderr, flush=True)
            return
        line = line[: shutil.get_terminal_size().columns - 1]
        self._width = max(self._width, len(line))
        print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)


def print_notes(result: Json) -> None:
    for note in result["notes"]:
        print(f"note: {note}", file=sys.stderr)


def _notebook_display() -> Any:
    """A place in the running cell's output that can be redrawn, or None outside a notebook."""
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        return None
    return ipython.display.display({"text/plain": ""}, raw=True, display_id=True)


def _share_done(job: Json) -> float:
    if job.get("left_s") is not None:
        return float(job["elapsed_s"] / max(job["elapsed_s"] + job["left_s"], 1e-3))
    return float(job["trials"] / job["planned"]) if job.get("planned") else 0.0


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _range_text(job: Json) -> str:
    parts = [_counted(job["tuned_problems"], "Problem"), _counted(job["trials"], "Trial")]
    if job.get("left_s") is not None:
        parts.append(f"{job['left_s']:.0f} s left")
    if job["at"]:
        sizes = {name: job["at"][name] for name in job["range"]["least"]}
        parts.append(f"now {' '.join(assignments(sizes))}")
    return ", ".join(parts)


def _state_text(job: Json) -> str:
    if "range" in job and job["state"] == "running":
        return _range_text(job)
    stage: str = job["phase"] if job["state"] == "running" else job["state"]
    if stage == "searching":
        stage = f"{job['trials']}{'/' + str(job['planned']) if job.get('planned') else ''} Trials"
        if job.get("left_s") is not None:
            stage += f", {job['left_s']:.0f} s left"
    if not job.get("best"):
        return stage
    return f"{stage}, {_best_text(job['best'], job.get('default_time_us'))}"


def _best_text(best: Json, default_time_us: float | None) -> str:
    words = assignments(best["config"])
    if time_us := best.get("time_us"):
        gain = f" ({default_time_us / time_us:.2f}x)" if default_time_us else ""
        words.insert(0, f"best {time_us:.1f} us{gain}")
    return " ".join(words)
