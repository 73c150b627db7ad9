ktune_room(ktune_test_support doctest::doctest ktune_protocol Threads::Threads)
target_compile_options(ktune_test_support PRIVATE -O0)
target_compile_definitions(ktune_test_support PRIVATE
    KTUNE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" KTUNE_BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_compile_definitions(ktune_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
