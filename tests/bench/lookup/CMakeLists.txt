# Not a test: `./dev build && cmake --build build --target bench_lookup && build/bin/bench_lookup`.
add_executable(bench_lookup EXCLUDE_FROM_ALL lookup.cpp stock.cpp)
target_link_libraries(bench_lookup PRIVATE
    ktune_test_support ktune_kernel ktune_db ktune_kernels ktune_opencl_api)
ktune_configure(bench_lookup)
# One file sees the tuner's Problem, and the other the public one.
set_target_properties(bench_lookup PROPERTIES UNITY_BUILD OFF)
