ktune_test(package)
target_compile_definitions(test_package PRIVATE KTUNE_CMAKE="${CMAKE_COMMAND}"
    KTUNE_CPACK="${CMAKE_CPACK_COMMAND}" KTUNE_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
