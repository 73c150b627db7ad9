"""Raises numbers to powers with Numba, on the CPU and with tuned blocks on the GPU.

usage: numba_pow.py [N]
Without a GPU, set NUMBA_ENABLE_CUDASIM=1 and give a small N.
"""

import sys
import timeit
from typing import Any

import numpy as np
from numba import cuda, njit, prange

from ktuned.numba import Kernel


def power_on_cpu(out: Any, base: Any, exponent: Any) -> None:
    for i in prange(out.size):
        out[i] = base[i] ** exponent[i]


def power(out: Any, base: Any, exponent: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = base[i] ** exponent[i]


on_cpu = njit(parallel=True)(power_on_cpu)
on_gpu = Kernel(cuda.jit(power), reference=on_cpu)

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1 << 24
base, exponent = np.random.default_rng(1).uniform(0.5, 2, (2, n)).astype(np.float32)
out = np.zeros(n, np.float32)
arrays = [cuda.to_device(array) for array in (out, base, exponent)]


def run_on_gpu() -> None:
    on_gpu[n](*arrays)  # The first launch on this machine tunes.
    cuda.synchronize()


gpu_s = min(timeit.repeat(run_on_gpu, number=1, repeat=5))
cpu_s = min(timeit.repeat(lambda: on_cpu(out, base, exponent), number=1, repeat=5))
np.testing.assert_allclose(arrays[0].copy_to_host(), out, rtol=1e-5)
print(on_gpu.answer)
print(f"CPU {cpu_s * 1e6:.0f} us, GPU {gpu_s * 1e6:.0f} us")
