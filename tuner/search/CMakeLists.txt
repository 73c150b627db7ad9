ktune_room(ktune_search ktune_spec fmt::fmt)
