ktune_room(ktune_trial ktune_opencl)
