ktune_test(answers ktune_answers)
add_dependencies(test_answers ktuned)
ktune_pytest(served)
