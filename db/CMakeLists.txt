ktune_room(ktune_db ktune_spec SQLite::SQLite3)
