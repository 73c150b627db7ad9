# A libFuzzer program, fuzz_NAME, of NAME.cpp. Its first inputs are in seeds/NAME. Further arguments
# are what it links. Without KTUNE_FUZZ, which `./dev fuzz` sets, the file is only compiled.
function(ktune_fuzzer name)
    if(KTUNE_FUZZ)
        add_executable(fuzz_${name} ${name}.cpp)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT ${name}.cpp)
        target_compile_options(fuzz_${name} PRIVATE -O0)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
    ktune_configure(fuzz_${name})
endfunction()

ktune_fuzzer(expression ktune_expr)
ktune_fuzzer(npy ktune_spec)
ktune_fuzzer(spec ktune_spec)
ktune_fuzzer(message ktune_server)
