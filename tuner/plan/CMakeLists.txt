ktune_room(ktune_plan ktune_base nlohmann_json::nlohmann_json)
