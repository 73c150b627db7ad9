ktune_room(ktune_search ktune_space)
