ktune_test(spec ktune_spec)
