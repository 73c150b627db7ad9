"""What the programs of this folder share."""

import hashlib

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def kernels_of(source, options=""):
    built = cl.Program(context, source).build(options)
    return {kernel.function_name: kernel for kernel in built.all_kernels()}


def buffer_of(array, flags=0):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=array)


def zeros(count):
    return buffer_of(np.zeros(count, np.int32))


def show(name, buffer):
    """Prints a digest of the buffer's bytes."""
    content = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, content, buffer)
    # One write, as threads call this together.
    print(f"{name} {hashlib.sha256(content).hexdigest()[:16]}\n", end="", flush=True)
