# What libktune-kernel shares with libktune-cuda.
add_library(ktune_tuned_plan STATIC given.cpp tuned_plan.cpp)
target_link_libraries(ktune_tuned_plan PUBLIC ktune_kernels ktune_trial ktune_protocol)
ktune_configure(ktune_tuned_plan)
if(NOT has_opencl)
    return()
endif()

ktune_library(ktune_kernel ktune-kernel kernel bound_plan.cpp kernel.cpp)
target_link_libraries(ktune_kernel PUBLIC ktune_client PRIVATE ktune_tuned_plan ktune_opencl)
ktune_configure(ktune_kernel)
target_compile_features(ktune_kernel INTERFACE cxx_std_17)

# It sees the public Problem, Device and Value, which would make the tuner's ambiguous in its unit.
set_source_files_properties(kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
