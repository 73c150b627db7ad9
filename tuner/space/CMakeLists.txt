ktune_room(ktune_space ktune_expr)
