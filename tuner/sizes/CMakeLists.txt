ktune_room(ktune_sizes ktune_spec)
