"""Kernel Tuner's `tune_kernel` and `run_kernel` for OpenCL and CUDA, run by ktune's daemon.

    from ktuned.kernel_tuner import tune_kernel, run_kernel

They take Kernel Tuner's arguments and give its results. An option that ktune cannot honour raises
`ktuned.InputError`, which names it. They need NumPy, and neither PyOpenCL nor a CUDA package.
"""

from ._run import run_kernel
from ._tune import NoWinner, tune_kernel

__all__ = ["NoWinner", "run_kernel", "tune_kernel"]
