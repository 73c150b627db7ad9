ktune_test(home ktune_home)
add_dependencies(test_home ktuned)
