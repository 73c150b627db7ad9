# It links the fake driver for its names and NVIDIA's header, and runs on the real one.
add_executable(bench_cuda_launch EXCLUDE_FROM_ALL launch.cpp)
target_link_libraries(bench_cuda_launch PRIVATE ktune::cuda fake_cuda)
ktune_configure(bench_cuda_launch)
target_link_options(bench_cuda_launch PRIVATE LINKER:-rpath,${PROJECT_BINARY_DIR}/lib)
set_target_properties(bench_cuda_launch PROPERTIES SKIP_BUILD_RPATH ON)
