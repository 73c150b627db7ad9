ktune_room(ktune_db ktune_formats ktune_spec SQLite::SQLite3)
