ktune_room(ktune_protocol ktune_json)
target_compile_definitions(ktune_protocol PUBLIC KTUNE_VERSION="${PROJECT_VERSION}")
