ktune_library(ktune_cuda_kernel ktune-cuda cuda bound_plan.cpp kernel.cpp)
target_link_libraries(ktune_cuda_kernel PUBLIC ktune_client PRIVATE ktune_tuned_plan ktune_cuda)
ktune_configure(ktune_cuda_kernel)
target_compile_features(ktune_cuda_kernel INTERFACE cxx_std_17)

# It sees the public Problem, Device and Value, which would make the tuner's ambiguous in its unit.
set_source_files_properties(kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
