"""Tunes `gemm` at extreme and at seeded shapes, and prints how much slower its default Config is.

usage: gemm_shapes.py SEEDED_SHAPES BUDGET [WORDS FOR `ktune tune`]
"""

import json
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator

Shape = tuple[int, int, int]
EXTREME: list[Shape] = [
    (128, 128, 65536),
    (1, 1, 2**20),
    (16, 4096, 4096),
    (4096, 1, 4096),
    (2**20, 4, 4),
    (33, 33, 255),
    (2048, 2048, 1),
]


def seeded_shapes() -> Iterator[Shape]:
    """Sides of any magnitude, of a product that outlasts a launch and is quick to check."""
    generator = random.Random(7)
    while True:
        m, n, k = (round(2 ** generator.uniform(0, 16)) for _ in "mnk")
        if 2**22 < m * n * k < 2**32 and max(m * n, m * k, k * n) < 2**24:
            yield m, n, k


def main(count: str, budget: str, *words: str) -> None:
    shapes = EXTREME + [shape for _, shape in zip(range(int(count)), seeded_shapes(), strict=False)]
    ratios = []
    print("| m x n x k | dtype | Trials | default | tuned | ratio |\n|---|---|--:|--:|--:|--:|")
    for place, (m, n, k) in enumerate(shapes):
        dtype = ("float", "double")[place % 2]
        problem = [f"m={m}", f"n={n}", f"k={k}", f"dtype={dtype}"]
        command = ["ktune", "tune", "gemm", *problem, "--budget", budget, "--json", *words]
        result = json.loads(subprocess.check_output(command))
        default_us, tuned_us = result["default_time_us"], result["time_us"]
        ratios.append(default_us / tuned_us)
        print(
            f"| {m} x {n} x {k} | {dtype} | {sum(result['counts'].values())} "
            f"| {default_us:,.1f} | {tuned_us:,.1f} | {ratios[-1]:.2f} |",
            flush=True,
        )
    print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
