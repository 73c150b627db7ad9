"""What the Kernels of `ktuned.opencl`, `ktuned.cupy` and `ktuned.numba` are made of."""
