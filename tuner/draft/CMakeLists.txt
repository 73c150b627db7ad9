ktune_room(ktune_draft ktune_spec)
ktune_add_folders(ktune_draft reading)
