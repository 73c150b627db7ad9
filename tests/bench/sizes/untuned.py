"""Tunes a range, and measures what is then served at sizes that were not tuned.

    untuned.py gemm m=1..32768 n=1..32768 k=16..65536 --budget 4m --most-product 2.8e11

All Answers are taken first. Then each Problem is tuned, and its winner races the Config that was
served and the default. `ktune` must be on PATH.
"""

import argparse
import ctypes
import json
import math
import os
import random
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def ktune(*words):
    command = ["ktune", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


class Daemon:
    def __init__(self, home, kernel, choices):
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(home / "ktuned.sock"))
            self.lines = link.makefile("rw")
        self.kernel, self.choices = kernel, choices

    def call(self, method, sizes, **params):
        params |= {"kernel": self.kernel, "problem": self.choices | sizes}
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.lines, flush=True)
        reply = json.loads(self.lines.readline())
        if "error" in reply:
            raise SystemExit(f"{method} {sizes}: {reply['error']['message']}")
        return reply["result"]


def draw_sizes(bounds, most_product, generator):
    """Evenly spread as logarithms. Every other Problem has sizes of three significant bits."""
    while True:
        is_round = generator.random() < 0.5
        sizes = {}
        for name, least in bounds["least"].items():
            size = round(least * (bounds["most"][name] / least) ** generator.random())
            dropped = max(size.bit_length() - 3, 0) if is_round else 0
            sizes[name] = max(size >> dropped << dropped, least)
        if math.prod(sizes.values()) <= most_product:
            yield sizes


def text_of(values):
    return " ".join(f"{name}={value}" for name, value in values.items())


def first_lookup_us(kernel, problems):
    """The median time to prepare, ask and free, through libktune."""
    programs = Path(shutil.which("ktune")).resolve().parent
    places = [folder / "libktune.so.0" for folder in (programs, programs.parent / "lib")]
    library = ctypes.CDLL(next(path for path in places if path.exists()))
    library.ktune_open.restype = library.ktune_prepare.restype = ctypes.c_void_p
    client = ctypes.c_void_p(library.ktune_open())
    times_us = []
    for problem in problems:
        words = kernel.encode(), text_of(problem).encode()
        start = time.perf_counter()
        query = ctypes.c_void_p(library.ktune_prepare(client, *words, -1))
        library.ktune_get(query)
        library.ktune_query_free(query)
        times_us.append(1e6 * (time.perf_counter() - start))
    library.ktune_close(client)
    return statistics.median(times_us)


def race(daemon, sizes, served, trials):
    """The times of the Config that was served, the default and the winner, side by side."""
    tuned = daemon.call("tune", sizes, budget=trials, entrants=[served])
    entries = daemon.call("show", sizes)["race"]["entries"]
    times = {text_of(entry["config"]): entry["time_us"] for entry in entries}
    return times[text_of(served)], times[text_of(tuned["default_config"])], min(times.values())


def measure(options, home):
    tuned = ktune("tune", options.kernel, *options.problem, "--budget", options.budget)
    count, reached = len(tuned["answers"]), tuned["tuned_range"]
    print(f"{count} Problems and {tuned['new_trials']} Trials in {tuned['elapsed_s']:.0f} s")
    print(", ".join(f"{part[:-2]} {seconds:.0f} s" for part, seconds in tuned["spent"].items()))
    print(f"from {text_of(reached['least'])} to {text_of(reached['most'])}", flush=True)
    choices = dict(word.split("=") for word in options.problem if ".." not in word)
    daemon = Daemon(home, tuned["kernel"], choices)
    drawn = draw_sizes(tuned["range"], options.most_product, random.Random(options.seed))
    asked = []
    while len(asked) < options.problems:
        answer = daemon.call("get", sizes := next(drawn), queue=False)
        if answer["source"] != "tuned":
            asked.append((sizes, answer["config"]))
    lookup_us = first_lookup_us(tuned["kernel"], [choices | next(drawn) for _ in range(2000)])
    exact_us = first_lookup_us(tuned["kernel"], [one["problem"] for one in tuned["answers"]] * 20)
    print(f"a first look-up: {lookup_us:.0f} us, and {exact_us:.0f} us at a tuned Problem")

    speeds, gains = [], []
    for sizes, served in asked:
        served_us, default_us, best_us = race(daemon, sizes, served, options.trials)
        speeds.append(best_us / served_us)
        gains.append(default_us / served_us)
        times = f"served {served_us:9.2f}  default {default_us:9.2f}  tuned {best_us:9.2f} us"
        print(f"{text_of(sizes):28} {times}  {speeds[-1]:.2f}", flush=True)
    for title, ratios in (("the tuned speed", speeds), ("the default's speed", gains)):
        mean = statistics.geometric_mean(ratios)
        print(f"served over {title}: {mean:.3f} as a geometric mean, {min(ratios):.3f} at worst")
    print(f"over 5% slower than the default: {sum(gain < 1 / 1.05 for gain in gains)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kernel")
    parser.add_argument("problem", nargs="+", help="as for `ktune tune`, with a range")
    parser.add_argument("--budget", default="5m", help="of the range")
    parser.add_argument("--problems", type=int, default=20)
    parser.add_argument("--trials", type=int, default=60, help="for each untuned Problem")
    parser.add_argument("--most-product", type=float, default=math.inf, help="of the sizes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for a copy of the database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KTUNE_HOME"] = folder
        home = Path(folder)
        (home / "ktuned.toml").write_text("tune_on_miss = false\n")
        try:
            measure(options, home)
        finally:
            ktune("stop")
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(home / "ktune.db", options.keep)


if __name__ == "__main__":
    main()
