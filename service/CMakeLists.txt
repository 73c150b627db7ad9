ktune_room(ktune_service ktune_db ktune_kernels ktune_protocol ktune_search ktune_tuning
           Boost::headers PkgConfig::systemd Threads::Threads)
file(GLOB methods CONFIGURE_DEPENDS methods/*.cpp)
target_sources(ktune_service PRIVATE ${methods})
target_link_libraries(ktune_service PRIVATE tomlplusplus::tomlplusplus)

ktune_program(ktuned ktune_service Boost::program_options)
add_dependencies(ktuned ktune-worker)

# A unit names its program by an absolute path, which is known only when installing.
install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE bin_folder)
    cmake_path(APPEND bin_folder \"${CMAKE_INSTALL_BINDIR}\")
    set(units_folder \"${CMAKE_CURRENT_BINARY_DIR}/units\")
    include(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/write_units.cmake\")")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/units/ DESTINATION lib/systemd)
install(FILES systemd/ktuned.toml DESTINATION ${CMAKE_INSTALL_DOCDIR})
