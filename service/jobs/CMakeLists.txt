ktune_room(ktune_jobs ktune_store ktune_tuning)
ktune_add_folders(ktune_jobs sizes)
