"""Scores the strategies with `ktune replay` on recorded Spaces, and draws the convergence chart.

    scores.py KTUNE FOLDER [CHART.svg]

FOLDER holds KERNEL-DEVICE.csv files. docs/performance.md says where ours come from.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

BUDGETS = (25, 50, 100, 200)
SEEDS = 20
AMD = ("MI", "W")  # How the names of AMD's devices start; the others are NVIDIA's.

# Kernel Tuner 1.4.0 on the same Spaces: the best of its strategies at each budget.
KERNEL_TUNER = {25: 0.751, 50: 0.831, 100: 0.916, 200: 0.959}


def replay(ktune, space, strategy, history=None, seeds=range(SEEDS)):
    words = [ktune, "replay", space, "--json", f"--strategy={strategy}", f"--budget={BUDGETS[-1]}"]
    words += [f"--seed={seeds[0]}", f"--seeds={len(seeds)}"]
    words += [f"--history={history}"] if history else []
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)["curve"]


def other_device(space, same_vendor):
    """The same kernel's Space on another device, if there is one."""
    kernel, device = space.stem.split("-", 1)
    for other in sorted(space.parent.glob(f"{kernel}-*.csv")):
        is_amd = other.stem.split("-", 1)[1].startswith(AMD)
        if other != space and (is_amd == device.startswith(AMD)) == same_vendor:
            return other
    return None


def shuffled(space, folder, seed):
    headings, *rows = space.read_text().splitlines()
    configs, times = zip(*(row.rsplit(",", 1) for row in rows), strict=True)
    times = random.Random(seed).sample(times, len(times))
    path = Path(folder, space.name)
    path.write_text("\n".join([headings, *map(",".join, zip(configs, times, strict=True))]))
    return path


def mean_curve(curves):
    return [fmean(scores) for scores in zip(*curves, strict=True)]


def print_row(name, curve):
    print(f"| {name} |", " | ".join(f"{curve[n - 1]:.3f}" for n in BUDGETS), "|", flush=True)


def chart(lines):
    """`lines` holds a name, a colour and the score by number of Trials for each line."""

    def x(trials):
        return round(56 + 640 * trials / BUDGETS[-1], 1)

    def y(score):
        return round(20 + 300 * (1 - score) / 0.4, 1)

    def text(at_x, at_y, words, anchor="middle"):
        return f'<text x="{at_x}" y="{at_y}" text-anchor="{anchor}">{words}</text>'

    def stroke(path, colour, width):
        return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'

    parts = ['<rect width="720" height="370" fill="white"/>', text(376, 360, "Trials")]
    for score in (0.6, 0.7, 0.8, 0.9, 1.0):
        parts.append(stroke(f"M{x(0)} {y(score)}H{x(BUDGETS[-1])}", "#e2e5eb", 1))
        parts.append(text(48, y(score) + 4, score, "end"))
    parts.append(f'<g transform="rotate(-90)">{text(-170, 16, "optimum / best time found")}</g>')
    parts += [text(x(trials), 340, trials) for trials in (0, *BUDGETS)]
    for row, (name, colour, scores) in enumerate(lines):
        points = " ".join(f"{x(n)},{y(score)}" for n, score in scores.items() if score >= 0.6)
        parts.append(stroke(f"M{points}", colour, 2.5))
        parts.append(stroke(f"M370 {226 + 22 * row}h24", colour, 2.5))
        parts.append(text(402, 230 + 22 * row, name, "start"))
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 370" fill="#1b2230" '
    return "\n".join([head + 'font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])


def main(ktune, folder, chart_path=None):
    spaces = sorted(Path(folder).glob("*.csv"))
    cold = {space: replay(ktune, space, "model") for space in spaces}
    for space, curve in cold.items():
        print_row(space.stem, curve)
    model = mean_curve(cold.values())
    print_row("model", model)

    chance = mean_curve(replay(ktune, space, "random") for space in spaces)
    print_row("random", chance)
    paired = {space: replay(ktune, space, "model", other_device(space, True)) for space in spaces}
    for space, curve in paired.items():
        print_row(f"{space.stem}, the paired device's history", curve)
    warm = mean_curve(paired.values())
    print_row("model, the paired device's history", warm)
    with tempfile.TemporaryDirectory() as scratch:
        curves = (
            replay(ktune, space, "model", shuffled(space, scratch, seed), [seed])
            for space in spaces
            for seed in range(SEEDS)
        )
        print_row("model, shuffled history", mean_curve(curves))

    both = [space for space in spaces if other_device(space, False)]
    curves = [replay(ktune, s, "model", other_device(s, False)) for s in both]
    for space, curve in zip(both, curves, strict=True):
        print_row(f"{space.stem}, another vendor's history", curve)
    print_row(f"model, another vendor's history ({len(both)} Spaces)", mean_curve(curves))
    print_row("model, those from cold", mean_curve(cold[space] for space in both))

    if chart_path:
        lines = [
            ("model, with the paired device's history", "#12805c", dict(enumerate(warm, 1))),
            ("model, from cold", "#1f6feb", dict(enumerate(model, 1))),
            ("Kernel Tuner, its best strategy at each budget", "#d9730d", KERNEL_TUNER),
            ("random", "#98a2b3", dict(enumerate(chance, 1))),
        ]
        Path(chart_path).write_text(chart(lines))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
