add_executable(ktune_launcher launcher.c)
ktune_configure(ktune_launcher)
target_compile_definitions(ktune_launcher PRIVATE _GNU_SOURCE KTUNE_VERSION="${PROJECT_VERSION}")
set_target_properties(ktune_launcher PROPERTIES OUTPUT_NAME launcher UNITY_BUILD OFF
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# All that hatch_build.py takes.
add_custom_target(ktune_wheel)
add_dependencies(ktune_wheel ktune ktuned ktune-worker ktune_layer ktune_client ktune_launcher)
