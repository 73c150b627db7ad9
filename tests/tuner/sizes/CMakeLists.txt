ktune_test(sizes ktune_sample_spec ktune_sizes)
