"""Tunes one matrix product with `ktuned.triton.autotune` and with `triton.autotune`.

It needs `ktune` on PATH, PyTorch and a card. Each measurement has a process of its own, and each
tuning starts from empty caches.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"BM": bm, "BN": bn, "BK": bk}, num_warps=warps, num_stages=stages)
    for bm, bn, bk, warps, stages in itertools.product(
        (64, 128, 256), (64, 128, 256), (32, 64), (4, 8), (2, 3, 4, 5)
    )
]


@triton.jit
def matmul(c, a, b, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, BK):
        steps = start + tl.arange(0, BK)
        left = tl.load(a + rows * k + steps[None, :], (rows < m) & (steps[None, :] < k), 0)
        right = tl.load(b + steps[:, None] * n + columns, (steps[:, None] < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


@triton.jit
def nothing():
    pass


def decorated(tuner, configs):
    if tuner == "triton":
        return triton.autotune(configs, ["m", "n", "k"])(matmul)
    from ktuned.triton import autotune

    return autotune(configs, ["m", "n", "k"])(matmul)


class Product:
    def __init__(self, side):
        self.side = side
        self.a, self.b = torch.randn(2, side, side, device="cuda", dtype=torch.float16)
        self.c = torch.empty_like(self.a)
        torch.cuda.synchronize()

    def grid(self, meta):
        return triton.cdiv(self.side, meta["BM"]), triton.cdiv(self.side, meta["BN"])

    def launch(self, kernel):
        kernel[self.grid](self.c, self.a, self.b, self.side, self.side, self.side)


def first_call(tuner, side, configs, started=False):
    """The seconds from the decorator's import to the result, the winner, and the Configs tried.

    With `started`, Triton's own start-up, which is long and varies, is over before.
    """
    product = Product(side)
    if started:
        nothing[(1,)]()
    start = time.perf_counter()
    kernel = decorated(tuner, configs)
    product.launch(kernel)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    torch.testing.assert_close(product.c, product.a @ product.b, rtol=0.01, atol=0.1)
    return seconds, kernel.best_config, len(getattr(kernel, "configs_timings", ()))


def times_us(side, configs):
    product = Product(side)
    kernels = [decorated("triton", [config]) for config in configs]
    rounds = [
        [
            triton.testing.do_bench(lambda k=k: product.launch(k), return_mode="median")
            for k in kernels
        ]
        for _ in range(7)
    ]
    return [1000 * statistics.median(times) for times in zip(*rounds, strict=True)]


def later_calls_us():
    """The host's time for a launch, at a size that the card keeps up with."""
    product = Product(64)
    kernels = {tuner: decorated(tuner, CONFIGS[:2]) for tuner in ("ktune", "triton")}
    times = {tuner: [] for tuner in kernels}
    for _, (tuner, kernel) in itertools.product(range(15), kernels.items()):
        start = time.perf_counter()
        for _ in range(1000):
            product.launch(kernel)
        times[tuner].append((time.perf_counter() - start) * 1000)
        torch.cuda.synchronize()
    return {tuner: round(statistics.median(each), 1) for tuner, each in times.items()}


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def next_process_ms(side, winner, rounds=5):
    cases = {"ktune": ("ktune", side, CONFIGS), "a fixed Config": ("triton", side, [winner])}
    times = {name: [] for name in cases}
    for _, (name, case) in itertools.product(range(rounds), cases.items()):
        times[name].append(round(1000 * apart(first_call, *case, True)[0], 1))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4096)
    tuners = ["ktune", "no-daemon", "triton"]
    parser.add_argument("--tuners", nargs="+", choices=tuners, default=tuners)
    options = parser.parse_args()
    print(apart(torch.cuda.get_device_name), len(os.sched_getaffinity(0)), "cores", flush=True)
    winners = []
    with tempfile.TemporaryDirectory() as folder:
        for turn, tuner in enumerate(options.tuners):
            os.environ["KTUNE_HOME"] = f"{folder}/home{turn}"
            os.environ["TRITON_CACHE_DIR"] = f"{folder}/cache{turn}"
            os.environ["KTUNE_SNAPSHOT"] = f"{folder}/none" if tuner == "no-daemon" else ""
            seconds, winner, tried = apart(first_call, tuner, options.side, CONFIGS)
            print(f"{tuner}: {seconds:.1f} s, {tried} of {len(CONFIGS)}, {winner}", flush=True)
            winners.append(winner)
            if turn == 0 and tuner == "ktune":
                print("next process, ms:", next_process_ms(options.side, winner), flush=True)
                print("later calls, us:", apart(later_calls_us), flush=True)
            subprocess.run(["ktune", "stop"], capture_output=True)
        print("the winners side by side, us:", apart(times_us, options.side, winners))


if __name__ == "__main__":
    main()
