# A built-in is a folder NAME with NAME.toml, its .cl files, and a .cpp file that defines
# `HostCode NAME_host()`. The .cl files of this folder are shared: `#include "../vectors.cl"`.

ktune_room(ktune_kernels ktune_expr)
# A reference must round as it is written, on every processor.
target_compile_options(ktune_kernels PRIVATE -ffp-contract=off)

file(GLOB host_sources CONFIGURE_DEPENDS */*.cpp)
target_sources(ktune_kernels PRIVATE ${host_sources})

file(GLOB texts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl */*.cl */*.toml)
ktune_embed(ktune_kernels builtin_texts ${texts})
file(GLOB releases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} released/*.json)
ktune_embed(ktune_kernels released_builtin_texts ${releases})
# An edited kernel then costs no rebuild of the host code, and only the daemon links the releases.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/builtin_texts.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/released_builtin_texts.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

list(FILTER texts INCLUDE REGEX "\\.toml$")
foreach(spec ${texts})
    cmake_path(GET spec PARENT_PATH name)
    string(APPEND declarations "HostCode ${name}_host();\n")
    string(APPEND entries "        {\"${name}\", ${name}_host()},\n")
endforeach()
configure_file(host_codes.cpp.in host_codes.cpp @ONLY)
target_sources(ktune_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/host_codes.cpp)
