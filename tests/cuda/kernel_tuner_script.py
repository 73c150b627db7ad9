"""Tunes and runs scale.cu as a user of Kernel Tuner would, and prints what came of it."""

import json
from pathlib import Path

import numpy as np

from ktuned.kernel_tuner import run_kernel, tune_kernel

n = 1001
x = np.random.default_rng(0).random(n, np.float32)
weights = np.float32([1, 2, 3, 4])
y = 1.5 * np.resize(weights, n) * x
kernel = [
    "demo::scale<float, vpt, fault>",
    Path(__file__).with_name("scale.cu"),
    n,
    [np.zeros_like(x), x, np.float32(1.5), np.int32(n)],
]
options = {
    "grid_div_x": lambda p: p["threads"] * p["vpt"],
    "block_size_names": ["threads"],
    "cmem_args": {"demo::weights": weights},
    "smem_args": {"size": "vpt * 30000"},
    "compiler_options": ["-O3", "-std=c++11"],
    "quiet": True,
}


def faults(**checks):
    results, _ = tune_kernel(
        *kernel,
        {"threads": [64], "vpt": [1, 2], "fault": [0, 1, 2, 3]},
        restrictions=lambda p: p["fault"] == 0 or p["vpt"] == 1,
        answer=[y, None, None, None],
        iterations=3,
        **options,
        **checks,
    )
    return {
        f"{each['vpt']} {each['fault']}": None if "time" in each else each["evidence"].split(":")[0]
        for each in results
    }


ran = run_kernel(*kernel, {"threads": 128, "vpt": 2, "fault": 0}, lang="nvcuda", **options)
outcome = {
    "answer": faults(),
    "verify": faults(verify=lambda answer, result: np.allclose(answer[0], result[0])),
    "run": np.allclose(ran[0], y) and np.array_equal(ran[1], x),
}
print(json.dumps(outcome))
