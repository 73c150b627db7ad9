ktune_room(ktune_worker ktune_opencl ktune_cuda ktune_kernels ktune_protocol ${CMAKE_DL_LIBS})
ktune_program(ktune-worker ktune_worker)
