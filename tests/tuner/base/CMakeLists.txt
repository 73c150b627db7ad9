ktune_test(base ktune_base)
