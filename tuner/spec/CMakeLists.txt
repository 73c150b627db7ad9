ktune_room(ktune_spec ktune_space)
ktune_add_folders(ktune_spec explain sources tables)
target_link_libraries(ktune_spec PRIVATE tomlplusplus::tomlplusplus)
