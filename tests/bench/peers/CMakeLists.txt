# ktune-peers, which `./dev bench` builds and runs, with whichever peers the machine has.

add_executable(ktune-peers EXCLUDE_FROM_ALL
    main.cpp workload.cpp opencl.cpp boost_compute.cpp loops.cpp)
ktune_configure(ktune-peers)
ktune_embed(ktune-peers peer_texts plain.cl)
target_link_libraries(ktune-peers PRIVATE ktune_cli ktune_kernels ktune_opencl)
set_source_files_properties(boost_compute.cpp ${CMAKE_CURRENT_BINARY_DIR}/peer_texts.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(loops.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O3;-march=native;-fassociative-math;-fno-signed-zeros;-fno-trapping-math")

find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_LIBRARY)
    target_sources(ktune-peers PRIVATE clblast.cpp)
    target_link_libraries(ktune-peers PRIVATE ${CLBLAST_LIBRARY})
    target_compile_definitions(ktune-peers PRIVATE KTUNE_WITH_CLBLAST)
endif()

# A plain command, because enabling CUDA as a language would slow every configure.
find_package(CUDAToolkit 12.4 QUIET)
if(TARGET CUDA::cublas AND TARGET CUDA::cusparse)
    set(KTUNE_CUDA_ARCH native CACHE STRING "nvcc's -arch for the CUDA peers")
    add_custom_command(OUTPUT cuda.o
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 --extended-lambda
                -arch=${KTUNE_CUDA_ARCH} -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR}
                -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda.cu -o cuda.o
        DEPENDS cuda.cu cuda.hpp workload.hpp
        VERBATIM)
    target_sources(ktune-peers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cuda.o)
    target_link_libraries(ktune-peers PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusparse)
    target_compile_definitions(ktune-peers PRIVATE KTUNE_WITH_CUDA)
endif()
