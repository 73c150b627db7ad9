ktune_room(ktune_spec ktune_expr nlohmann_json::nlohmann_json PkgConfig::xxhash Threads::Threads)
target_link_libraries(ktune_spec PRIVATE tomlplusplus::tomlplusplus)
