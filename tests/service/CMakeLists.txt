ktune_test(service ktune_service)
add_dependencies(test_service ktuned)
