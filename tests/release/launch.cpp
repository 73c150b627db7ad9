// A program of the release's time, which launches the Spec `scale` at the path that it is given.
// Given `axpy`, it launches that. With no word, it prints the `source` that the built-in
// `moving_average` gets.

#include <CL/cl.h>

#include <array>
#include <iostream>
#include <ktune_kernel.hpp>
#include <string_view>

int main(int argc, char** argv) {
    cl_context context =
        clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
    cl_device_id device = nullptr;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    if (argc == 1) {
        std::cout << ktune::Kernel(queue, "moving_average").source();
        return 0;
    }
    std::array<float, 3> values{1, 2, 3};
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, &values, nullptr);
    cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, nullptr, nullptr);

    if (std::string_view(argv[1]) == "axpy") {
        clEnqueueCopyBuffer(queue, x, y, 0, 0, sizeof values, 0, nullptr, nullptr);
        ktune::Kernel(queue, "axpy", {{"n", 3}})({{"x", x}, {"y", y}, {"alpha", 2.5}});
        clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, &values, 0, nullptr, nullptr);
        for (const float value : values) std::cout << value << ' ';
        return 0;
    }

    ktune::Kernel scale(queue, argv[1], {{"n", 2}, {"dtype", "float"}});
    scale.refresh({{"n", 3}});
    scale.set({"alpha", 2.5});
    scale({{"x", x}, {"y", y}});
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, &values, 0, nullptr, nullptr);
    std::cout << scale.source() << ' ' << scale.config().at("tpb") << ' ' << scale.size_bytes("y");
    for (const float value : values) std::cout << ' ' << value;
    std::cout << scale.error();
}
