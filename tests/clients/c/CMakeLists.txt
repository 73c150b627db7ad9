ktune_test(client ktune_client_objects)
target_include_directories(test_client PRIVATE ${PROJECT_SOURCE_DIR}/clients/c/include)
