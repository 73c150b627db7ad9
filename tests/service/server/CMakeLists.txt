ktune_test(server)
add_dependencies(test_server ktuned)
