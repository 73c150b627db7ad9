ktune_test(kernels ktune_kernels ktune_opencl ktune_search)
ktune_pytest(kernels_numpy)
