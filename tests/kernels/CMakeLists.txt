ktune_test(kernels ktune_kernels ktune_trial ktune_search)
ktune_pytest(kernels_numpy)
