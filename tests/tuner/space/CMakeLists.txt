ktune_test(space ktune_space)
