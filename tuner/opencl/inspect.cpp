#include "tuner/opencl/inspect.hpp"

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <nlohmann/json.hpp>

#include "tuner/opencl/backend.hpp"

namespace ktune {
namespace {

constexpr const char* numbers_kernel = "ktune_numbers";

/// `query` is a `clGet..Info` function, and `subject` the arguments that stand before the size.
template <class Query, class... Subject>
std::string queried_text(Query query, Subject... subject) {
    std::size_t size = 0;
    require_success(query(subject..., 0, nullptr, &size), "asking for a kernel's signature");
    std::string text(size, '\0');
    require_success(query(subject..., size, text.data(), nullptr),
                    "asking for a kernel's signature");
    return text.substr(0, text.find('\0'));
}

template <class Number>
Number argument_number(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what) {
    Number number = 0;
    require_success(clGetKernelArgInfo(kernel, index, what, sizeof number, &number, nullptr),
                    "asking for a kernel's signature");
    return number;
}

Json inspect_argument(cl_kernel kernel, cl_uint index) {
    constexpr std::array spaces{"global", "local", "constant", "private"};
    const auto space = argument_number<cl_kernel_arg_address_qualifier>(
        kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto access = argument_number<cl_kernel_arg_access_qualifier>(
        kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers =
        argument_number<cl_kernel_arg_type_qualifier>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    return {{"name", queried_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME)},
            {"type", queried_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME)},
            {"space", spaces.at(space - CL_KERNEL_ARG_ADDRESS_GLOBAL)},
            {"has_access", access != CL_KERNEL_ARG_ACCESS_NONE},
            {"read_only", space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                              access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                              (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0},
            {"write_only", access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY}};
}

Json inspect_kernel(cl_kernel kernel, cl_device_id device) {
    cl_uint count = 0;
    require_success(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
                    "asking for a kernel's signature");
    auto arguments = Json::array();
    for (cl_uint index = 0; index < count; ++index)
        arguments.push_back(inspect_argument(kernel, index));
    std::array<std::size_t, 3> required{};
    require_success(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                             sizeof required, required.data(), nullptr),
                    "asking for a kernel's signature");
    return {{"arguments", arguments}, {"required_local", required}};
}

std::vector<cl_long> run_numbers(const OpenClBackend& backend, cl_program program,
                                 std::size_t count) {
    constexpr std::string_view action = "asking the compiler for numbers";
    std::vector<cl_long> values(count);
    const auto size_bytes = count * sizeof(cl_long);
    const auto kernel = create_handle(action, clCreateKernel, program, numbers_kernel);
    const auto buffer = create_handle(action, clCreateBuffer, backend.context(), CL_MEM_WRITE_ONLY,
                                      size_bytes, nullptr);
    cl_mem memory = buffer.get();
    const std::size_t one = 1;
    require_success(clSetKernelArg(kernel.get(), 0, sizeof(void*), &memory), action);
    require_success(clEnqueueNDRangeKernel(backend.queue(), kernel.get(), 1, nullptr, &one, &one, 0,
                                           nullptr, nullptr),
                    action);
    require_success(clEnqueueReadBuffer(backend.queue(), memory, CL_TRUE, 0, size_bytes,
                                        values.data(), 0, nullptr, nullptr),
                    action);
    return values;
}

}  // namespace

Json inspect_source(cl_device_id device, std::string source,
                    const std::vector<std::string>& numbers) {
    if (!numbers.empty()) {
        source += fmt::format("\n__kernel void {0}(__global long* {0}_out) {{\n", numbers_kernel);
        for (std::size_t i = 0; i < numbers.size(); ++i)
            source += fmt::format("{}_out[{}] = (long)({});\n", numbers_kernel, i, numbers[i]);
        source += "}\n";
    }
    const OpenClBackend backend(device);
    Handle<cl_program> program;
    try {
        // A program that is loaded from a binary need not know its arguments, so none is cached.
        program =
            build_program(backend.context(), backend.id(), {source, "-cl-kernel-arg-info"}, {});
    } catch (const BuildError& error) {
        return {{"log", error.what()}};
    }
    cl_uint count = 0;
    require_success(clCreateKernelsInProgram(program.get(), 0, nullptr, &count), "listing kernels");
    std::vector<cl_kernel> made(count);
    if (count > 0) {
        require_success(clCreateKernelsInProgram(program.get(), count, made.data(), nullptr),
                        "listing kernels");
    }
    const std::vector<Handle<cl_kernel>> kernels(made.begin(), made.end());
    Json reply{{"kernels", Json::object()}, {"numbers", Json::array()}};
    for (const auto& kernel : kernels) {
        const auto name = queried_text(clGetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME);
        if (name != numbers_kernel)
            reply["kernels"][name] = inspect_kernel(kernel.get(), backend.id());
    }
    if (!numbers.empty()) reply["numbers"] = run_numbers(backend, program.get(), numbers.size());
    return reply;
}

}  // namespace ktune
