"""Raises numbers to powers with Numba's `vectorize`, on the CPU and with tuned blocks on the GPU.

usage: numba_pow.py [N]
Without a GPU, set NUMBA_ENABLE_CUDASIM=1 and give a small N.
"""

import sys
import timeit

import numpy as np
from numba import cuda

from ktuned.numba import vectorize  # In place of numba.vectorize.


def power(base: float, exponent: float) -> object:
    return base**exponent


on_cpu = vectorize(["float32(float32, float32)"], target="parallel")(power)
on_gpu = vectorize(["float32(float32, float32)"], target="cuda")(power)

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1 << 24
base, exponent = np.random.default_rng(1).uniform(0.5, 2, (2, n)).astype(np.float32)
want = on_cpu(base, exponent)
np.testing.assert_allclose(on_gpu(base, exponent), want, rtol=1e-5)  # The first call tunes.
print(on_gpu.answer)

operands, out = [cuda.to_device(base), cuda.to_device(exponent)], cuda.device_array_like(base)


def run_on_gpu() -> None:
    on_gpu(*operands, out=out)
    cuda.synchronize()


gpu_s = min(timeit.repeat(run_on_gpu, number=1, repeat=5))
cpu_s = min(timeit.repeat(lambda: on_cpu(base, exponent, out=want), number=1, repeat=5))
print(f"CPU {cpu_s * 1e6:.0f} us, GPU {gpu_s * 1e6:.0f} us")
