# app.py
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from ktuned.opencl import Kernel

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x = cl_array.to_device(queue, np.full(30000, 0.5, np.float32))
c = cl_array.to_device(queue, np.ones(64, np.float32))
y = cl_array.empty_like(x)

poly = Kernel(queue, "poly.toml")
poly(x=x, c=c, y=y)
print(y.get()[-1], poly.answer.source, f"vpt={poly.answer['vpt']}")
