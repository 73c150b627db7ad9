ktune_room(ktune_facts ktune_answers)
