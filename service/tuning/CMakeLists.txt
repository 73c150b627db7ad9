ktune_room(ktune_tuning ktune_protocol ktune_search ktune_spec Threads::Threads)
