ktune_test(tuning ktune_tuning)
add_dependencies(test_tuning ktuned)
