# How every target of ktune is compiled, and the functions that declare a room or a test.

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
    endif()
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    # Most of a file's compile time goes to the libraries' templates, so a room is compiled and
    # linted as one unit. File-local names must therefore be unique within a room.
    option(CMAKE_UNITY_BUILD "Compile the files of a room together" ON)
else()
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Gives TARGET the project's include root and warnings.
function(ktune_configure target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wno-missing-field-initializers
                                    $<$<BOOL:${KTUNE_WERROR}>:-Werror>>)
endfunction()

# A static library of this folder's .cpp files but main.cpp. Further arguments are what it links.
function(ktune_room target)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC ${ARGN})
    ktune_configure(${target})
endfunction()

# Adds the .cpp files of these sub-folders to TARGET.
function(ktune_add_folders target)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
endfunction()

# A program of this folder's main.cpp.
function(ktune_program target)
    add_executable(${target} main.cpp)
    target_link_libraries(${target} PRIVATE ${ARGN})
    ktune_configure(${target})
endfunction()

# A doctest program of this folder's .cpp files, which is one ctest test.
function(ktune_test name)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ktune_test_support ${ARGN})
    ktune_configure(test_${name})
    target_compile_options(test_${name} PRIVATE -O0)
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

# The public library TARGET of the further arguments, which is libFILE and ktune::NAME, with this
# folder's include/ as its headers. It is shared, and exports what this folder's exports.map lists.
# One that is not installed is static, so that the programs which link it can be.
function(ktune_library target file name)
    if(KTUNE_INSTALL)
        set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
        add_library(${target} SHARED ${ARGN})
        set_target_properties(${target} PROPERTIES
            VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
        target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--as-needed)
    else()
        add_library(${target} STATIC ${ARGN})
        # A project of C alone does not know of the C++ runtime.
        set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
        list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
        target_link_libraries(${target} PRIVATE ${runtime})
    endif()
    add_library(ktune::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name})
    target_include_directories(${target} PUBLIC
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endfunction()
