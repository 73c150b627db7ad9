"""Draws the Mandelbrot set with Numba, on the CPU and with tuned blocks on the GPU.

usage: numba_mandelbrot.py [WIDTH]
Without a GPU, set NUMBA_ENABLE_CUDASIM=1 and give a small WIDTH.
"""

import sys
import timeit
from typing import Any

import numpy as np
from numba import cuda, njit, prange

from ktuned.numba import Kernel

ITERATIONS = 255


def escape_count(column: int, row: int, width: int, height: int) -> int:
    point = complex(3 * column / width - 2, 2 * row / height - 1)
    z = 0j
    for count in range(ITERATIONS):
        z = z * z + point
        if z.real * z.real + z.imag * z.imag > 4:
            return count
    return ITERATIONS


count_on_cpu = njit(escape_count)
count_on_gpu = cuda.jit(escape_count, device=True)


def mandelbrot_on_cpu(image: Any) -> None:
    height, width = image.shape
    for row in prange(height):
        for column in range(width):
            image[row, column] = count_on_cpu(column, row, width, height)


def mandelbrot(image: Any) -> None:
    height, width = image.shape
    column, row = cuda.grid(2)
    if column < width and row < height:
        image[row, column] = count_on_gpu(column, row, width, height)


on_cpu = njit(parallel=True)(mandelbrot_on_cpu)
on_gpu = Kernel(cuda.jit(mandelbrot))

width = int(sys.argv[1]) if len(sys.argv) > 1 else 3072
height = width * 2 // 3
image = np.zeros((height, width), np.uint8)
device_image = cuda.to_device(image)


def run_on_gpu() -> None:
    on_gpu[width, height](device_image)  # The first launch on this machine tunes.
    cuda.synchronize()


gpu_s = min(timeit.repeat(run_on_gpu, number=1, repeat=5))
cpu_s = min(timeit.repeat(lambda: on_cpu(image), number=1, repeat=5))
# A GPU fuses multiplies with adds, which moves a few points at the set's edge.
if np.mean(device_image.copy_to_host() != image) > 0.002:
    sys.exit("the two images differ")
for line in image[:: max(height // 24, 1), :: max(width // 72, 1)]:
    print("".join("#" if count == ITERATIONS else "." if count > 6 else " " for count in line))
print(on_gpu.answer)
print(f"CPU {cpu_s * 1e6:.0f} us, GPU {gpu_s * 1e6:.0f} us")
