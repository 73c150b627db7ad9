ktune_room(ktune_opencl ktune_trial ktune_opencl_api PkgConfig::xxhash Threads::Threads)
if(NOT KTUNE_INSTALL)
    # The program that links us may compile the same bindings with other options, such as exceptions.
    target_compile_definitions(ktune_opencl PRIVATE cl=ktune_cl)
endif()
