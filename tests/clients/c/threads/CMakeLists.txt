# The client's sources once more, under ThreadSanitizer, which no other sanitizer may join.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    return()
endif()

ktune_test(client_threads ktune_client_rule ${CMAKE_DL_LIBS})
get_target_property(client_sources ktune_client_objects SOURCES)
target_sources(test_client_threads PRIVATE ${client_sources})
target_include_directories(test_client_threads PRIVATE ${PROJECT_SOURCE_DIR}/clients/c/include)
target_compile_options(test_client_threads PRIVATE -fsanitize=thread)
target_link_options(test_client_threads PRIVATE -fsanitize=thread)

# GCC 12's and 13's sanitizer cannot start where addresses are as random as Ubuntu 24.04 makes them.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused ERROR_QUIET)
if(NOT refused)
    set_target_properties(test_client_threads PROPERTIES CROSSCOMPILING_EMULATOR "setarch;-R")
endif()
