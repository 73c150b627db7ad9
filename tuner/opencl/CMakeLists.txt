ktune_room(ktune_opencl ktune_spec OpenCL::OpenCL PkgConfig::xxhash Threads::Threads)
