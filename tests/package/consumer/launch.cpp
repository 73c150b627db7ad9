#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <iostream>
#include <ktune_kernel.hpp>

int main() {
    cl_context context =
        clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
    cl_device_id device = nullptr;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, 4000, nullptr, nullptr);
    cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, 4000, nullptr, nullptr);

    ktune::Kernel axpy(queue, "axpy", {{"n", 1000}});
    axpy({{"x", x}, {"y", y}});
    std::cout << axpy.source() << ' ' << axpy.config().at("tpb") << '\n';
    return clFinish(queue) == CL_SUCCESS ? 0 : 1;
}
