"""Filters an image of ones with the tuned convolution."""

from pathlib import Path

import cupy as cp

from ktuned.cupy import Kernel

side = 4096
image = cp.ones((side + 14, side + 14), cp.float32)
filtered = cp.empty((side, side), cp.float32)

convolve = Kernel(None, Path(__file__).with_name("convolution.toml"), width=side, height=side)
convolve(filtered=filtered, image=image, filter=cp.full((15, 15), 2, cp.float32))
print(f"the {convolve.answer.source} Config gives {filtered[-1, -1]:g}")
