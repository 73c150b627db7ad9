"""Stands for the README's program that cannot be changed."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void advance(global int* y) { y[get_global_id(0)] += get_global_id(0); }"
y = cl_array.to_device(queue, np.zeros(2, np.int32))
cl.Program(context, source).build().advance(queue, y.shape, None, y.data)
assert list(y.get()) == [0, 1]
