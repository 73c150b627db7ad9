ktune_test(end_to_end ktune_db)
add_dependencies(test_end_to_end ktune ktuned example_lookup)
