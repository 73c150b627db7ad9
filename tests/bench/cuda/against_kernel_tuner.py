"""Tunes the example convolution with ktune and with Kernel Tuner, each from empty caches.

It needs `ktune` on PATH, CuPy and Kernel Tuner. ktune's tunings run one after another. Kernel Tuner
uses one core, so its tunings run side by side. Then CuPy builds and times every winner again.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tomllib

SPEC = Path(__file__).parents[3] / "clients/examples/convolution/convolution.toml"
SOURCE = SPEC.with_suffix(".cu").read_text()
TABLES = tomllib.loads(SPEC.read_text())
SIDE = TABLES["problem"]["width"]


def inputs():
    rng = np.random.default_rng(0)
    return rng.random((SIDE + 14, SIDE + 14), np.float32), rng.random((15, 15), np.float32)


def with_ktune(seed, trials):
    """The time includes starting the daemon, making the reference, the race and the other sizes."""
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "KTUNE_HOME": home, "CUDA_CACHE_PATH": home}
        words = ["ktune", "tune", SPEC, "--budget", str(trials), "--seed", str(seed), "--json"]
        start = time.perf_counter()
        done = subprocess.run(words, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        subprocess.run(["ktune", "stop"], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    print(
        {key: result.get(key) for key in ("space_size", "counts", "spent", "time_us")}, flush=True
    )
    return "ktune", seed, sum(result["counts"].values()), seconds, result["config"]


def with_kernel_tuner(strategy, seed, trials):
    """The time is that of `tune_kernel` alone."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(CUPY_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
        import cupy as cp
        from kernel_tuner import tune_kernel

        image, weights = inputs()
        on_card = cp.asarray(image)
        want = sum(
            float(weights[i, j]) * on_card[i : i + SIDE, j : j + SIDE]
            for i in range(15)
            for j in range(15)
        ).get()
        random.seed(seed)
        np.random.seed(seed)
        start = time.perf_counter()
        results, _ = tune_kernel(
            "convolve",
            SOURCE,
            (SIDE, SIDE),
            [np.zeros_like(want), image, np.int32(SIDE), np.int32(SIDE)],
            {name: sorted(values) for name, values in TABLES["params"].items()},
            grid_div_x=["block_x", "tile_x"],
            grid_div_y=["block_y", "tile_y"],
            block_size_names=["block_x", "block_y"],
            restrictions=[
                text.replace("not adjacent", "adjacent == 0") for text in TABLES["constraints"]
            ],
            cmem_args={"weights": weights.ravel()},
            answer=[want, None, None, None],
            atol=5e-3,
            lang="CUPY",
            strategy=strategy,
            strategy_options={"max_fevals": trials},
            quiet=True,
        )
        seconds = time.perf_counter() - start
    timed = [result for result in results if isinstance(result.get("time"), float)]
    best = min(timed, key=lambda result: result["time"])
    tried = {tuple(result[name] for name in TABLES["params"]) for result in results}
    config = {name: int(best[name]) for name in TABLES["params"]}
    return f"Kernel Tuner, {strategy}", seed, len(tried), seconds, config


def times_us(configs):
    """The median of 25 rounds, in each of which every Config runs ten times between two events."""
    import cupy as cp

    image, weights = map(cp.asarray, inputs())
    arguments = (cp.empty((SIDE, SIDE), np.float32), image, np.int32(SIDE), np.int32(SIDE))

    def build(config):
        macros = "".join(f"#define {name} {value}\n" for name, value in config.items())
        module = cp.RawModule(code=macros + SOURCE)
        cp.ndarray(weights.shape, np.float32, module.get_global("weights"))[...] = weights
        return module.get_function("convolve")

    def run_us(kernel, config):
        block = (config["block_x"], config["block_y"])
        grid = (
            -(-SIDE // (block[0] * config["tile_x"])),
            -(-SIDE // (block[1] * config["tile_y"])),
        )
        start, end = cp.cuda.Event(), cp.cuda.Event()
        start.record()
        for _ in range(10):
            kernel(grid, block, arguments)
        end.record()
        end.synchronize()
        return 100 * cp.cuda.get_elapsed_time(start, end)

    kernels = list(ThreadPoolExecutor().map(build, configs))
    rounds = [list(map(run_us, kernels, configs)) for _ in range(25)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--strategies", nargs="*", default=["random_sample", "genetic_algorithm"])
    options = parser.parse_args()
    seeds = range(options.seeds)

    rows = []
    for seed in seeds:
        rows.append(with_ktune(seed, options.trials))
        print(rows[-1], flush=True)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = [
            pool.submit(with_kernel_tuner, strategy, seed, options.trials)
            for strategy in options.strategies
            for seed in seeds
        ]
        for run in runs:
            rows.append(run.result())
            print(rows[-1], flush=True)

    default = {name: values[0] for name, values in TABLES["params"].items()}
    rows.append(("the default Config", "", 0, 0, default))
    print("| tuner | seed | Configs | seconds | winner, us | Config |\n|---|---|---|---|---|---|")
    for row, time_us in zip(rows, times_us([row[-1] for row in rows]), strict=True):
        print("| {} | {} | {} | {:.1f} | {time_us:.1f} | {} |".format(*row, time_us=time_us))


if __name__ == "__main__":
    main()
