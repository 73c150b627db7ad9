# The fake driver is compiled against NVIDIA's own header, which holds it to the real names and types.
file(GLOB header ${PROJECT_BINARY_DIR}/venv/lib/*/site-packages/nvidia/cu13/include/cuda.h)
if(NOT header)
    ktune_absent_test(cuda "NVIDIA's wheels in the venv that ./dev test makes")
    return()
endif()
cmake_path(GET header PARENT_PATH headers)

add_library(fake_cuda SHARED fake/driver.cpp fake/kernels.cpp)
ktune_configure(fake_cuda)
# Python loads it too, and cannot take a sanitizer.
target_compile_options(fake_cuda PRIVATE -O2 -fno-sanitize=all)
target_link_options(fake_cuda PRIVATE -fno-sanitize=all)
target_include_directories(fake_cuda SYSTEM PUBLIC ${headers})
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD OFF
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin/fake_cuda)

add_executable(cuda_client client.cpp)
target_link_libraries(cuda_client PRIVATE ktune::cuda fake_cuda)
ktune_configure(cuda_client)
target_compile_options(cuda_client PRIVATE -O0)
# It finds the real driver, unless a test puts the fake first on LD_LIBRARY_PATH.
target_link_options(cuda_client PRIVATE LINKER:-rpath,${PROJECT_BINARY_DIR}/lib)
set_target_properties(cuda_client PROPERTIES CXX_STANDARD 17 SKIP_BUILD_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

ktune_pytest(cuda)
