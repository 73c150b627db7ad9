ktune_room(ktune_opencl ktune_trial OpenCL::OpenCL PkgConfig::xxhash Threads::Threads)
ktune_embed(ktune_opencl opencl_texts compare.cl)
