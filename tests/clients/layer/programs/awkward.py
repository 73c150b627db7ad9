"""Launches that cannot be captured or need care, and then a crash."""

import os
import resource
import subprocess
import sys
import threading
import warnings

import numpy as np
import pyopencl as cl
from device import context, kernels_of, queue, show, zeros

PLAIN = ["shared", "gated", "gated_once", "threaded", "of_child", "idle", "late", "large"]
FILL = "kernel void %s(global int* y, int value) { y[get_global_id(0)] = value; }\n"
OTHERS = """
kernel void shifted(global int* y, global const int* x) { y[get_global_id(0)] = x[0] + 1; }
kernel void address(global ulong* y) { y[get_global_id(0)] = (ulong)y; }
"""

warnings.simplefilter("ignore")
kernels = kernels_of("".join(FILL % name for name in PLAIN) + OTHERS)


def fill(kernel, value, size=8, on=queue, gate=None):
    y = zeros(size)
    done = kernel(on, (8,), (8,), y, np.int32(value), wait_for=[gate] if gate else [])
    if gate:
        gate.set_status(cl.command_execution_status.COMPLETE)
    done.wait()
    return y


if sys.argv[1:] == ["child"]:
    show("of_child", fill(kernels["of_child"], 1))
    sys.exit()

svm = cl.fsvm_empty(context, 8, np.int32)
kernels["shared"](queue, (8,), (8,), cl.SVM(svm), np.int32(2)).wait()
print("shared", svm)

show("gated", fill(kernels["gated"], 3, gate=cl.UserEvent(context)))
fill(kernels["gated_once"], 4, gate=cl.UserEvent(context))
show("gated_once", fill(kernels["gated_once"], 5))


def work():
    own_queue, own_kernel = cl.CommandQueue(context), kernels["threaded"].clone()
    own_kernel.set_args(y := zeros(8), np.int32(6))
    for _ in range(25):
        cl.enqueue_nd_range_kernel(own_queue, own_kernel, (8,), (8,))
    own_queue.finish()
    show("threaded", y)


threads = [threading.Thread(target=work) for _ in range(4)]
for step in (threading.Thread.start, threading.Thread.join):
    for thread in threads:
        step(thread)

for _ in range(2):
    subprocess.run([sys.executable, "-B", __file__, "child"], check=True)

fill(kernels["idle"], 0)
fill(kernels["late"], 0)
show("late", fill(kernels["late"], 7))
show("large", fill(kernels["large"], 8, size=200_000))

whole = zeros(1024)
kernels["shifted"](queue, (8,), (8,), whole.get_sub_region(2048, 32), whole)
show("shifted", whole)
kernels["address"](queue, (4,), (4,), zeros(8)).wait()

unit = cl.Program(context, FILL % "linked").compile()
show("linked", fill(cl.link_program(context, [unit]).linked, 9))

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.abort()
