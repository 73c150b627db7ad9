ktune_room(ktune_expr ktune_plan)
