"""Tunes sum.cl with Kernel Tuner on the first OpenCL device, verifying every Config."""

import sys
from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel

SIZE = 1 << 20

x = (np.arange(SIZE) % 7 + 1).astype(np.int32)
results, _ = tune_kernel(
    "sum",
    Path(sys.argv[1]).read_text(),
    SIZE,
    [np.zeros(1, np.int32), x, np.int32(SIZE)],
    {"tpb": [4 << i for i in range(9)], "vpt": list(range(1, 17))},
    grid_div_x=["tpb", "vpt"],
    block_size_names=["tpb"],
    answer=[np.array([x.sum()], np.int32), None, None],
    lang="OpenCL",
    quiet=True,
)
for result in results:
    print(result["tpb"], result["vpt"], 1000 * result["time"])
