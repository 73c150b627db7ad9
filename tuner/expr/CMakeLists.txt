ktune_room(ktune_expr fmt::fmt)
