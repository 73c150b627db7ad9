"""A program that tunes with Triton's real compiler, for a card that the interpreter stands in for.

It prints each BLOCK that it had to compile itself, and then the winner and the output's sum.
"""

import os
import resource
import sys
import time
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from numpy_tensor import Tensor
from triton.backends.compiler import GPUTarget
from triton.runtime.interpreter import InterpretedFunction

from ktuned.triton import autotune

PARENT = os.getpid()
CRASHING, FAULTING = 32, 512


class Card:
    """A driver of Triton's, and its `torch.cuda`."""

    OutOfMemoryError = MemoryError
    utils = property(lambda self: self)
    faulted = False

    def get_device_interface(self):
        return self

    def get_current_target(self):
        assert os.getpid() == PARENT, "a builder has touched the card"
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_device_properties(self, device):
        class Properties(dict):
            name, multi_processor_count, uuid = "Made-up card", 4, "0"

        return Properties(max_shared_mem=1 << 16)

    def is_current_stream_capturing(self):
        return False

    def synchronize(self):
        if self.faulted:
            raise RuntimeError("an illegal memory access was encountered")

    def load_binary(self, *details):
        return "module", "function", 32, 0, 1024

    def launcher_cls(self, source, metadata):
        def launch(x, y, z, *rest):
            arguments = rest[-len(source.fn.arg_names) :]
            self.block = arguments[-1]
            self.faulted = self.block == FAULTING
            InterpretedFunction(source.fn.fn)[x, y, z](*arguments)

        return launch

    def get_benchmarker(self):
        return lambda launch, **options: [launch() or 1 / self.block] * 3


@triton.jit
def double(y, x, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK != 64, "not this one")
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, at < n), at < n)


def compile_and_note(source, **options):
    """The first Config's build ends only once another has begun."""
    [block] = source.constants.values()
    if os.getpid() != PARENT:
        Path(f"began {block}").touch()
        while block == BLOCKS[0] and len(list(Path().glob("began *"))) < 2:
            time.sleep(0.01)
    if block == CRASHING:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    return COMPILE(source, **options)


def note(src, cache_hit, **rest):
    if os.getpid() == PARENT and not cache_hit:
        print("compiled", *src.constants.values())


if __name__ == "__main__":
    BLOCKS = [int(word) for word in sys.argv[1:]]
    COMPILE, triton.compiler.compile = triton.compiler.compile, compile_and_note
    triton.knobs.compilation.listener = note
    triton.runtime.driver.set_active(Card())
    kernel = autotune([triton.Config({"BLOCK": block}) for block in BLOCKS], ["n"])(double)
    y, x = Tensor(np.zeros(100, np.float32)), Tensor(np.ones(100, np.float32))
    kernel[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](y, x, 100)
    print(kernel.best_config.kwargs["BLOCK"], y.numpy().sum())
