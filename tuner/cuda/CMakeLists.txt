ktune_room(ktune_cuda ktune_trial ${CMAKE_DL_LIBS})
ktune_embed(ktune_cuda cuda_texts opencl_words.cuh)
