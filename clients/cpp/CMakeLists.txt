file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ktune_kernel SHARED ${sources})
target_link_libraries(ktune_kernel PUBLIC ktune_client
                                   PRIVATE ktune_kernels ktune_opencl ktune_protocol)
ktune_configure(ktune_kernel)
ktune_library(ktune_kernel ktune-kernel kernel)
target_compile_features(ktune_kernel INTERFACE cxx_std_17)

# It sees the public Problem, Device and Value, which would make the tuner's ambiguous in its unit.
set_source_files_properties(kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
