ktune_room(ktune_records ktune_spec)
