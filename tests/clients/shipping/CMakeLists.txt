add_executable(alone alone.c)
add_executable(shipped shipped.cpp)
target_link_libraries(shipped PRIVATE ktune::kernel ktune_opencl_api)
foreach(program alone shipped)
    ktune_configure(${program})
    target_compile_options(${program} PRIVATE -O0)
    set_target_properties(${program} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
endforeach()

ktune_pytest(shipping)
