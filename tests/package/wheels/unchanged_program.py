"""A program that knows nothing of ktune, and leaves its local size to the driver."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void square(global float* y, global const float* x) {
    size_t i = get_global_id(0);
    y[i] = x[i] * x[i];
}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.arange(4096, dtype=np.float32)
x = cl.array.to_device(queue, values)
y = cl.array.to_device(queue, np.zeros_like(values))
cl.Program(queue.context, SOURCE).build().square(queue, x.shape, None, y.data, x.data)
assert np.array_equal(y.get(), values * values)
