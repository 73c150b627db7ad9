# `cmake --install` and `cpack`. Only the systemd units name the prefix, so the rest may be moved.

include(CMakePackageConfigHelpers)

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(generated ${PROJECT_BINARY_DIR}/package)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ktune)
file(RELATIVE_PATH pc_to_headers
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Installs the library TARGET, if this build has it, with the headers of FOLDER and the pkg-config
# file NAME.
function(ktune_install_library target folder name)
    if(NOT TARGET ${target})
        return()
    endif()
    if(NOT target STREQUAL "ktune_client")
        set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
    endif()
    install(TARGETS ${target} EXPORT ktune INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
    configure_file(${templates}/${name}.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

ktune_install_library(ktune_client clients/c ktune)
ktune_install_library(ktune_kernel clients/cpp ktune-kernel)
ktune_install_library(ktune_cuda_kernel clients/cuda ktune-cuda)
install(EXPORT ktune NAMESPACE ktune:: FILE ktune-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(${generated}/ktune-config-version.cmake
    COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/ktune-config-version.cmake DESTINATION ${config_folder})
if(KTUNE_CLIENT_ONLY)
    return()
endif()

install(TARGETS ktuned ktune-worker)
# All that `cmake --install` needs built, without the tests. `./dev run` builds it.
add_custom_target(ktune_installed)
add_dependencies(ktune_installed ktune ktune_manual ktuned ktune-worker ktune_client ktune_kernel
                 ktune_cuda_kernel ktune_layer)
install(FILES ${templates}/sysusers.conf DESTINATION lib/sysusers.d RENAME ktune.conf)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# These keep their paths, which the pages link to.
install(DIRECTORY clients/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/clients
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES service/systemd/ktuned.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/service/systemd)
if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "ktune maintainers <maintainers@users.noreply.ktune.example>"
    CACHE STRING "Who maintains the Debian package")
set(CPACK_PRE_BUILD_SCRIPTS ${templates}/debian_docs.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner for OpenCL and CUDA kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A daemon that tunes kernels once for each machine, its command line, and the
libraries through which C and C++ programs ask for the results.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-numpy")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${templates}/postinst ${templates}/prerm ${templates}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
