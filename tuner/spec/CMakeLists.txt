ktune_room(ktune_spec ktune_expr nlohmann_json::nlohmann_json)
