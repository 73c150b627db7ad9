ktune_room(ktune_draft ktune_spec)
