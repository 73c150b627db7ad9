# libktune links this part of the room, so it needs no other library.
ktune_room(ktune_json nlohmann_json::nlohmann_json)
