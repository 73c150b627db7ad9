find_package(doctest REQUIRED)

# Every folder here that has a CMakeLists.txt, at any depth.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    # A folder named `consumer` is a project of its own, which a test builds.
    if(NOT folder MATCHES "/consumer(/|$)")
        add_subdirectory(${folder})
    endif()
endforeach()
