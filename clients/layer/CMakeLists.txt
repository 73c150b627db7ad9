# It is loaded into other people's programs, so it links only libktune and the C++ runtime. Its
# calls go through the loader's table, which is why it needs OpenCL's headers and not its library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ktune_layer MODULE ${sources})
target_link_libraries(ktune_layer PRIVATE ktune_client nlohmann_json::nlohmann_json
                      Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(ktune_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
ktune_configure(ktune_layer)

# A driver's threads may call back after the loader has closed the layer, so it is never unloaded.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(ktune_layer PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)
set_target_properties(ktune_layer PROPERTIES OUTPUT_NAME ktune-layer LINK_DEPENDS ${exports}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" INSTALL_RPATH $ORIGIN/..)
install(TARGETS ktune_layer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ktune)
