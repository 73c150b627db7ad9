ktune_room(ktune_capture ktune_draft)
