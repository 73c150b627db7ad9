find_package(doctest REQUIRED)

# The pytest files of this folder as one ctest test, with the built programs first on PATH.
# It is disabled until `./dev test` has made the venv.
function(ktune_pytest name)
    set(python ${PROJECT_BINARY_DIR}/venv/bin/python)
    add_test(NAME ${name}
        COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900
        ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
    if(NOT EXISTS ${python})
        set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
endfunction()

# Every folder here that has a CMakeLists.txt, at any depth.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    # A folder named `consumer` is a project of its own, which a test builds.
    if(NOT folder MATCHES "/consumer(/|$)")
        add_subdirectory(${folder})
    endif()
endforeach()
