ktune_test(plan ktune_sample_spec)
