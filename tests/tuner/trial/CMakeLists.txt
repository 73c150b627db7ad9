ktune_test(trial ktune_opencl)
