ktune_test(expr ktune_expr)
