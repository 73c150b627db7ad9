# NAME.c or NAME.cpp becomes bin/example_NAME. The examples see the public headers alone.
function(ktune_example source)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE ${ARGN} ktune_opencl_api)
    ktune_configure(example_${name})
    target_compile_options(example_${name} PRIVATE -O0)
    set_target_properties(example_${name} PROPERTIES CXX_STANDARD 17 UNITY_BUILD OFF)
endfunction()

ktune_example(lookup.c ktune::ktune)
ktune_example(sum.cpp ktune::kernel)
ktune_example(moving_average.cpp ktune::kernel Boost::headers)
ktune_example(accumulate.cpp ktune::ktune Boost::headers)

# The tutorial's test builds this one as a reader would. The target gives clang-tidy its flags.
ktune_example(poly/app.cpp ktune::kernel)
set_target_properties(example_app PROPERTIES EXCLUDE_FROM_ALL ON)
