"""Times how long ktuned.opencl.Kernel takes to go back to a size that it has seen.

usage: sizes.py
It needs `ktune` on PATH, and works in a home of its own. A figure is the calling thread's processor
time for one step, in the quickest of many batches.
"""

import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from ktuned.opencl import Kernel

BATCHES = 200
STEPS = 20


def step_us(queue: cl.CommandQueue, step: Callable[[cl.Event], object]) -> float:
    """Launches wait behind a gate, so that the device does not compete for the processor."""
    times_ns = []
    for _ in range(BATCHES):
        gate = cl.UserEvent(queue.context)
        start_ns = time.thread_time_ns()
        for _ in range(STEPS):
            step(gate)
        times_ns.append(time.thread_time_ns() - start_ns)
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
    return min(times_ns) / STEPS / 1000


def call_us(queue: cl.CommandQueue, lengths: list[int]) -> float:
    """Each call passes other arrays than the one before."""
    copy = Kernel(queue, "copy")
    sources = [np.arange(n, dtype=np.float32) for n in lengths * STEPS]
    pairs = [
        (cl_array.to_device(queue, x), cl_array.zeros(queue, x.size, x.dtype)) for x in sources
    ]
    turns = itertools.cycle(pairs)

    def call(gate: cl.Event) -> None:
        x, y = next(turns)
        copy(x=x, y=y, wait_for=[gate])

    time_us = step_us(queue, call)
    assert all(np.array_equal(x.get(), y.get()) for x, y in pairs)
    return time_us


def refresh_us(queue: cl.CommandQueue, lengths: list[int]) -> float:
    copy, turns = Kernel(queue, "copy"), itertools.cycle(lengths)
    return step_us(queue, lambda _: copy.refresh(n=next(turns)))


def report(queue: cl.CommandQueue, title: str) -> None:
    lengths = [1000, 1777, 4096]
    print(title)
    print(f"  refresh(n=..) to another size  {refresh_us(queue, lengths):5.1f} us")
    print(f"  a call at the same size        {call_us(queue, lengths[:1]):5.1f} us")
    print(f"  a call at another size         {call_us(queue, lengths):5.1f} us")


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    with tempfile.TemporaryDirectory() as home:
        os.environ["KTUNE_HOME"] = home
        Path(home, "ktuned.toml").write_text("tune_on_miss = false\n")
        subprocess.run(["ktune", "devices"], check=True, capture_output=True)
        try:
            report(queue, "with a daemon")
        finally:
            subprocess.run(["ktune", "stop"], check=True, capture_output=True)
        report(queue, "with no daemon")


if __name__ == "__main__":
    main()
