# The libraries that ktune is built from. `./dev build` installs them.

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# A build of the clients alone leaves out the parts whose libraries it lacks.
if(KTUNE_CLIENT_ONLY)
    set(wanted QUIET)
    set(lack STATUS)
else()
    set(wanted REQUIRED)
    set(lack FATAL_ERROR)
endif()
find_package(fmt 9 ${wanted})
find_package(tomlplusplus 3.3 ${wanted})
find_package(OpenCL ${wanted})
find_package(PkgConfig ${wanted})
if(PkgConfig_FOUND)
    pkg_check_modules(xxhash ${wanted} IMPORTED_TARGET libxxhash)
endif()
find_library(b64_library b64)
find_file(opencl_bindings CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})

set(has_spec_libraries ON)
foreach(found fmt_FOUND tomlplusplus_FOUND xxhash_FOUND b64_library)
    if(NOT ${found})
        set(has_spec_libraries OFF)
        string(REGEX REPLACE "_.*" "" name ${found})
        message(${lack} "ktune: ${name} was not found; ktune::kernel, ktune::cuda and "
                        "`nearest` Answers with no daemon need it")
    endif()
endforeach()

set(has_opencl OFF)
if(OpenCL_FOUND AND opencl_bindings)
    set(has_opencl ON)
    # OpenCL::OpenCL may be another project's, which chooses its own version.
    add_library(ktune_opencl_api INTERFACE)
    target_link_libraries(ktune_opencl_api INTERFACE OpenCL::OpenCL)
    target_compile_definitions(ktune_opencl_api INTERFACE CL_TARGET_OPENCL_VERSION=120
        CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
else()
    message(${lack} "ktune: OpenCL with CL/opencl.hpp was not found; ktune::kernel needs it")
endif()
if(KTUNE_CLIENT_ONLY)
    return()
endif()

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(csv_library csv REQUIRED)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
