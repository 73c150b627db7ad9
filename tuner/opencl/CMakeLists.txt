ktune_room(ktune_opencl ktune_trial OpenCL::OpenCL PkgConfig::xxhash Threads::Threads)
