"""Times `ktune tune` on convolution.toml against a serial loop over the very same Configs.

Build the target bench_serial_convolution first. Every run starts with empty caches and no daemon.
The loop takes the Configs in a shuffled order. Where it is cut short, its time is scaled up.
"""

import argparse
import csv
import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "trials"))
from wall_times import timed  # noqa: E402

PARAMS = ("group_x", "group_y", "tile_x", "tile_y", "staged")


def time_ktune(arguments: argparse.Namespace, strategy: str) -> tuple[float, list[str]]:
    """The seconds, and a line of values for each Config that was tried."""
    ktune = arguments.bin / "ktune"
    words = [ktune, "tune", HERE / "convolution.toml", f"n={arguments.n}", f"taps={arguments.taps}"]
    words += [f"--strategy={strategy}", f"--budget={arguments.trials}"]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        try:
            seconds, output = timed([*words, f"--device={arguments.device}", "--json"], home)
            rows = csv.DictReader(timed([ktune, "export", "--format=csv"], home)[1].splitlines())
        finally:
            timed([ktune, "stop"], home)
    result = json.loads(output)
    if result["counts"].get("ok") != arguments.trials:
        sys.exit(f"ktune did not pass {arguments.trials} Configs: {result['counts']}")
    print(f"{strategy}: {seconds:.2f} s, {output.strip()}", file=sys.stderr)
    return seconds, sorted({" ".join(row[name] for name in PARAMS) for row in rows})


def time_loop(arguments: argparse.Namespace, configs: list[str]) -> tuple[float, int, float]:
    """The seconds for all Configs, the number that it got through, and their mean build."""
    random.Random(0).shuffle(configs)
    words = [arguments.bin / "bench_serial_convolution", HERE / "convolution.cl", arguments.device]
    words += [str(value) for value in (arguments.n, arguments.taps, arguments.loop_s)]
    with tempfile.TemporaryDirectory() as home:
        seconds, output = timed(words, Path(home), "\n".join(configs))
    builds, turns = zip(*(map(float, line.split()) for line in output.splitlines()), strict=True)
    # The first turn also loads the compiler.
    rest_s = fmean(turns[1:] or turns) * (len(configs) - len(turns))
    return seconds + rest_s, len(turns), fmean(builds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of ktune and bench_serial_convolution")
    parser.add_argument("--device", default="0", help="a row of `ktune devices`")
    parser.add_argument("--strategy", nargs="+", default=["model", "random"])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--n", type=int, default=4096)
    parser.add_argument("--taps", type=int, default=15, choices=(15, 3))
    parser.add_argument("--loop-s", type=float, default=75, help="when to cut a loop short")
    arguments = parser.parse_args()

    print("| strategy | ktune | serial loop | Configs it ran | its mean build | sooner |")
    print("|---|---|---|---|---|---|")
    for strategy in arguments.strategy:
        seconds, configs = time_ktune(arguments, strategy)
        loop_s, ran, build_s = time_loop(arguments, configs)
        print(
            f"| `{strategy}` | {seconds:.1f} s | {loop_s:.1f} s | {ran} of {len(configs)} "
            f"| {build_s:.2f} s | {loop_s / seconds:.1f} x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
