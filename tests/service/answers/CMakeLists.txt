ktune_test(answers ktune_store)
add_dependencies(test_answers ktuned)
ktune_pytest(served)
