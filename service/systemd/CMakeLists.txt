# A unit names its program by an absolute path, which is known only when installing.
install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE bin_folder)
    cmake_path(APPEND bin_folder \"${CMAKE_INSTALL_BINDIR}\")
    set(units_folder \"${CMAKE_CURRENT_BINARY_DIR}/units\")
    include(\"${CMAKE_CURRENT_SOURCE_DIR}/write_units.cmake\")")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/units/ DESTINATION lib/systemd)
