ktune_test(jobs ktune_db)
add_dependencies(test_jobs ktuned)
