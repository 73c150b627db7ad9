ktune_test(search ktune_search)
