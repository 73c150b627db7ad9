"""Computes a * b + c / d with PyOpenCL, in one tuned launch and in PyOpenCL's own three.

usage: muldiv.py [N]
"""

import sys
import timeit

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

import ktuned
from ktuned.opencl import Kernel

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1 << 22
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.random.default_rng(1).uniform(1, 2, (4, n)).astype(np.float32)
a, b, c, d = (cl_array.to_device(queue, row) for row in values)
out = cl_array.empty_like(a)

if not ktuned.get("muldiv", n=n, device=queue.device).is_hit:
    ktuned.tune("muldiv", n=n, device=queue.device, budget_s=3)

muldiv = Kernel(queue, "muldiv", n=n, dtype=out.dtype)
muldiv(a=a, b=b, c=c, d=d, out=out)
np.testing.assert_allclose(out.get(), values[0] * values[1] + values[2] / values[3], rtol=1e-5)

tuned_s = min(timeit.repeat(lambda: muldiv().wait(), number=1, repeat=20))
plain_s = min(timeit.repeat(lambda: (a * b + c / d).finish(), number=1, repeat=20))
print(muldiv.answer)
print(f"ktune {tuned_s * 1e6:.0f} us, pyopencl.array {plain_s * 1e6:.0f} us")
