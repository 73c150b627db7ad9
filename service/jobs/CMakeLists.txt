ktune_room(ktune_jobs ktune_store ktune_tuning)
