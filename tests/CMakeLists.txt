find_package(doctest REQUIRED)

# Stands for a suite that lacks NEED. Plain ctest reports it as skipped. Under `./dev test`, which
# installs all that is needed and sets KTUNE_TEST_MAY_LACK, it fails.
function(ktune_absent_test name need)
    add_test(NAME ${name} COMMAND
        sh -c "echo 'needs ${need}'; printenv KTUNE_TEST_MAY_LACK >/dev/null && exit 1 || exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# The pytest files of this folder as one ctest test, with the built programs first on PATH.
function(ktune_pytest name)
    set(python ${PROJECT_BINARY_DIR}/venv/bin/python)
    if(NOT EXISTS ${python})
        ktune_absent_test(${name} "the venv that ./dev test makes")
        return()
    endif()
    add_test(NAME ${name}
        COMMAND ${python} -B -m pytest -q -p no:cacheprovider -p skips ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900
        ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endfunction()

# Every folder here that has a CMakeLists.txt, at any depth.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    # A folder named `consumer` is a project of its own, which a test builds.
    if(NOT folder MATCHES "/consumer(/|$)")
        add_subdirectory(${folder})
    endif()
    # `./dev sanitize` runs these against a daemon built with ThreadSanitizer.
    if(folder MATCHES "/tests/(service/[^/]+|end_to_end)$")
        set_property(DIRECTORY ${folder} PROPERTY LABELS daemon)
    endif()
endforeach()
