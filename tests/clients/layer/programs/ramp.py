"""A kernel in groups of one work-item, which is many times slower than it need be.

usage: ramp.py SIZE [BINARY]

It includes factor.h of the working folder. With BINARY it keeps the built program in that file.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from device import context, queue, show, zeros

SOURCE = """
#include "factor.h"
kernel void ramp(global int* y, int start) {
    y[get_global_id(0)] = start + FACTOR * (int)get_global_id(0);
}
"""


def build(kept):
    if kept and kept.exists():
        try:
            return cl.Program(context, context.devices, [kept.read_bytes()]).build()
        except cl.Error:
            pass
    built = cl.Program(context, SOURCE).build(["-I", str(Path.cwd())])
    if kept:
        kept.write_bytes(built.binaries[0])
    return built


size = int(sys.argv[1])
ramp = build(Path(sys.argv[2]) if len(sys.argv) > 2 else None).ramp
y = zeros(size)
for start in range(3):
    ramp(queue, (size,), (1,), y, np.int32(start))
show("y", y)
