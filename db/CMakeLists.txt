ktune_room(ktune_db ktune_formats ktune_records SQLite::SQLite3)
