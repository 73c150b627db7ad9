ktune_room(ktune_home ktune_plan Boost::headers)
target_link_libraries(ktune_home PRIVATE tomlplusplus::tomlplusplus)
