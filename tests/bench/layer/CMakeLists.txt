ktune_program(bench_launch ktune_opencl_api)

add_library(bench_timer MODULE timer.cpp)
target_include_directories(bench_timer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
ktune_configure(bench_timer)
set_target_properties(bench_timer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set_target_properties(bench_launch bench_timer PROPERTIES EXCLUDE_FROM_ALL ON)
