ktune_test(client_kernel ktune_kernel OpenCL::OpenCL)
