ktune_test(spec ktune_sample_spec)
