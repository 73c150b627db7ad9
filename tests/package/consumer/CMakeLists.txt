# An application of someone else's. With KTUNE_SOURCE it builds the client in place of finding it.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(LAUNCHES)
    enable_language(CXX)
    find_package(OpenCL REQUIRED)
    add_executable(launch launch.cpp)
    target_link_libraries(launch PRIVATE ktune::kernel OpenCL::OpenCL)
endif()

if(KTUNE_SOURCE)
    include(FetchContent)
    FetchContent_Declare(ktune SOURCE_DIR ${KTUNE_SOURCE})
    FetchContent_MakeAvailable(ktune)
else()
    find_package(ktune 0.1 REQUIRED)
endif()

add_executable(ask ask.c)
target_link_libraries(ask PRIVATE ktune::ktune)
install(TARGETS ask)
