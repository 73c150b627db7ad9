ktune_test(opencl ktune_opencl)
