# The libraries that ktune is built from. `./dev build` installs them.

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
if(KTUNE_CLIENT_ONLY)
    return()
endif()

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_library(b64_library b64 REQUIRED)
find_library(csv_library csv REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

target_compile_definitions(OpenCL::OpenCL INTERFACE
    CL_TARGET_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120)
