ktune_room(ktune_methods ktune_jobs)
