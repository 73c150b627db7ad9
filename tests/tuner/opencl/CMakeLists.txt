ktune_test(opencl ktune_trial)
