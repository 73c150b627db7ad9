"""Times whole tunings of the 144 Configs of sum.toml, each from empty caches.

Build the target bench_serial_loop first. Kernel Tuner runs too, where it is installed.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
CONFIGS = 144
SERIAL = "serial loop"


def timed(words: list[str | Path], home: Path, given: str = "") -> tuple[float, str]:
    """Runs a program with every cache below `home`. Returns its seconds and its output."""
    caches = {name: str(home / name) for name in ("CUDA_CACHE_PATH", "POCL_CACHE_DIR")}
    environment = {**os.environ, **caches, "KTUNE_HOME": str(home), "XDG_CACHE_HOME": str(home)}
    start = time.perf_counter()
    done = subprocess.run(
        words, env=environment, input=given, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{words[0]} failed: {done.stderr}")
    return seconds, done.stdout


def time_peer(words: list[str | Path]) -> float:
    with tempfile.TemporaryDirectory() as home:
        seconds, output = timed(words, Path(home))
    if len(output.splitlines()) != CONFIGS:
        sys.exit(f"{words[0]} did not try {CONFIGS} Configs")
    print(f"{Path(words[0]).name}: {seconds:.2f} s", file=sys.stderr)
    return seconds


def renamed_spec(folder: Path) -> Path:
    """The same work under another kernel name, so that no cache has it."""
    for name, old in (("sum.cl", "void sum"), ("sum.toml", '= "sum')):
        text = (HERE / name).read_text().replace(old + "(", old + "_again(")
        (folder / name).write_text(text.replace(old + '"', old + '_again"'))
    return folder / "sum.toml"


def time_ktune(ktune: Path, device: str) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        try:
            for label, spec in (
                ("ktune, nothing running", HERE / "sum.toml"),
                ("ktune, workers up", renamed_spec(home)),
            ):
                options = ["--strategy", "exhaustive", "--device", device, "--json"]
                seconds, output = timed([ktune, "tune", spec, *options], home)
                result = json.loads(output)
                if result["counts"].get("ok") != CONFIGS:
                    sys.exit(f"ktune did not pass {CONFIGS} Configs: {result['counts']}")
                print(f"{label}: {seconds:.2f} s, {result['spent']}", file=sys.stderr)
                yield label, seconds
        finally:
            timed([ktune, "stop"], home)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of ktune and bench_serial_loop")
    parser.add_argument("--device", default="0", help="a row of `ktune devices`")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    source = HERE / "sum.cl"
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(arguments.runs):
        serial = [arguments.bin / "bench_serial_loop", source, arguments.device]
        seconds[SERIAL].append(time_peer(serial))
        if arguments.device == "0" and importlib.util.find_spec("kernel_tuner"):
            peer = HERE / "with_kernel_tuner.py"
            seconds["Kernel Tuner"].append(time_peer([sys.executable, peer, source]))
        for label, taken in time_ktune(arguments.bin / "ktune", arguments.device):
            seconds[label].append(taken)

    print("| how | seconds | range | sooner |\n|---|---|---|---|")
    for label, runs in seconds.items():
        median = statistics.median(runs)
        gain = statistics.median(seconds[SERIAL]) / median
        print(f"| {label} | {median:.2f} | {min(runs):.2f} to {max(runs):.2f} | {gain:.1f} x |")


if __name__ == "__main__":
    main()
