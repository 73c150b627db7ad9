#include "tuner/opencl/launcher.hpp"

#include <fmt/format.h>
#include <numeric>
#include <optional>
#include <string_view>

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include "tuner/base/by_kind.hpp"
#include "tuner/opencl/images.hpp"

namespace ktune {
namespace {

bool is_out_of_order(cl_command_queue queue) {
    cl_command_queue_properties properties = 0;
    require_success(
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr),
        "reading the queue's properties");
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

/// What the driver says that a kernel takes, if it says: "an image", "a sampler" or nothing
/// special.
std::optional<std::string_view> declared_kind(cl_kernel kernel, cl_uint index) {
    cl_kernel_arg_access_qualifier access = 0;
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                           nullptr) != CL_SUCCESS)
        return std::nullopt;
    if (access != CL_KERNEL_ARG_ACCESS_NONE) return "an image";
    std::array<char, 256> type{};
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, type.size(), type.data(), nullptr);
    const std::string_view name = type.data();
    if (name == "sampler_t") return "a sampler";
    if (name.starts_with("image") && name.ends_with("d_t")) return "an image";
    // A typedef of a sampler has its own name.
    return name.ends_with('*') || find_type(name) ? std::optional<std::string_view>("")
                                                  : std::nullopt;
}

/// A driver may take any eight bytes for an image or a sampler, and crash on them.
void require_kind(const Plan& plan, const Launch& launch, cl_kernel kernel, cl_uint index) {
    const auto& argument = launch.arguments[index];
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    std::string_view given = std::holds_alternative<SamplerArgument>(argument) ? "a sampler" : "";
    if (buffer != nullptr && plan.buffers.at(buffer->index).image) given = "an image";
    const auto declared = declared_kind(kernel, index);
    if (!declared || *declared == given) return;
    throw Error(fmt::format("argument {} of kernel \"{}\" is {}, but its `args` gives it {}",
                            index + 1, launch.kernel,
                            declared->empty() ? "a buffer or a value" : *declared,
                            given.empty() ? "a buffer or a value" : given));
}

cl_int enqueue_clear(cl_command_queue queue, const Buffer& buffer, cl_mem memory,
                     std::span<const cl_event> after, cl_event* event) {
    static constexpr std::array<std::byte, 128> zeros{};
    const auto* events = after.empty() ? nullptr : after.data();
    if (buffer.image) {
        return clEnqueueFillImage(queue, memory, zeros.data(), image_origin.data(),
                                  image_region(*buffer.image).data(), after.size(), events, event);
    }
    // A pattern's size is a power of two, which a struct's need not be.
    return clEnqueueFillBuffer(queue, memory, zeros.data(),
                               std::gcd(buffer.type.size_bytes(), zeros.size()), 0,
                               buffer.size_bytes(), after.size(), events, event);
}

}  // namespace

Launcher::Launcher(Plan plan, std::span<const cl_program> programs)
    : plan_(std::move(plan)),
      buffer_places_(plan_.buffers.size()),
      scalar_places_(plan_.scalars.size()),
      bound_(plan_.buffers.size()) {
    for (std::size_t i = 0; i < plan_.launches.size(); ++i) {
        prepare_launch(i, programs[plan_.launches[i].program]);
    }
    for (std::size_t i = 0; i < plan_.scalars.size(); ++i) {
        set_scalar(i, to_bytes(plan_.scalars[i].type, plan_.scalars[i].lanes));
    }
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
        if (plan_.buffers[i].clear && plan_.buffers[i].size > 0) cleared_.push_back(i);
    }
}

void Launcher::prepare_launch(std::size_t index, cl_program program) {
    const auto& launch = plan_.launches[index];
    kernels_.push_back(
        create_handle(fmt::format("finding kernel \"{}\" in the source", launch.kernel),
                      clCreateKernel, program, launch.kernel.c_str()));
    cl_uint count = 0;
    clGetKernelInfo(kernels_.back().get(), CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
    if (count != launch.arguments.size()) {
        throw Error(fmt::format("kernel \"{}\" takes {} arguments, but its `args` has {}",
                                launch.kernel, count, launch.arguments.size()));
    }
    for (cl_uint i = 0; i < count; ++i) {
        const ArgumentPlace place{index, i};
        require_kind(plan_, launch, kernels_.back().get(), i);
        by_kind(
            launch.arguments[i],
            [&](const BufferArgument& buffer) { buffer_places_.at(buffer.index).push_back(place); },
            [&](const ScalarArgument& scalar) { scalar_places_.at(scalar.index).push_back(place); },
            [&](const ConstantArgument& constant) {
                const auto bytes = to_bytes(constant.type, constant.lanes);
                set_argument(place, bytes.size(), bytes.data());
            },
            [&](const LocalArgument& local) {
                set_argument(place, std::max<std::size_t>(local.size_bytes, 1), nullptr);
            },
            [&](const NullArgument&) {
                cl_mem none = nullptr;
                set_argument(place, sizeof(void*), &none);
            },
            [&](const SamplerArgument& sampler) {
                auto* context = object_info<cl_context>(clGetProgramInfo, program,
                                                        CL_PROGRAM_CONTEXT, "reading a program");
                cl_sampler made = samplers_.emplace_back(create_sampler(context, sampler)).get();
                set_argument(place, sizeof(void*), &made);
            });
    }
}

void Launcher::set_argument(ArgumentPlace place, std::size_t size_bytes, const void* value) {
    const auto code = clSetKernelArg(kernels_[place.launch].get(), place.index, size_bytes, value);
    if (code == CL_SUCCESS) return;
    fail_driver(code,
                fmt::format("setting argument {} of kernel \"{}\" (has it the kernel's type?)",
                            place.index + 1, plan_.launches[place.launch].kernel));
}

Resources Launcher::resources(cl_device_id device) const {
    constexpr cl_kernel_work_group_info intel_spills = 0x4109;
    const bool is_cpu = object_info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE,
                                                    "describing the device") == CL_DEVICE_TYPE_CPU;
    Resources most;
    for (const auto& kernel : kernels_) {
        const auto note = [&](const char* name, cl_kernel_work_group_info fact) {
            cl_ulong bytes = 0;
            if (clGetKernelWorkGroupInfo(kernel.get(), device, fact, sizeof bytes, &bytes,
                                         nullptr) == CL_SUCCESS)
                most[name] = std::max<std::int64_t>(most[name], bytes);
        };
        note("shared_bytes", CL_KERNEL_LOCAL_MEM_SIZE);
        // A CPU keeps all private values on its stack.
        if (is_cpu) continue;
        note("spilled_bytes", CL_KERNEL_PRIVATE_MEM_SIZE);
        note("spilled_bytes", intel_spills);
    }
    return most;
}

void Launcher::set_buffer(std::size_t index, cl_mem memory) {
    bound_.at(index) = memory;
    if (memory == nullptr && plan_.buffers[index].image) return;  // There is no null image.
    for (const auto place : buffer_places_[index]) set_argument(place, sizeof(void*), &memory);
}

void Launcher::set_scalar(std::size_t index, std::span<const std::byte> value) {
    for (const auto place : scalar_places_.at(index))
        set_argument(place, value.size(), value.data());
}

void Launcher::allocate_scratch(cl_context context) {
    scratch_.clear();
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
        const auto& buffer = plan_.buffers[i];
        if (buffer.role != Role::scratch) continue;
        scratch_.push_back(
            buffer.image ? create_image(context, buffer)
                         : create_handle(fmt::format("allocating \"{}\"", buffer.name),
                                         clCreateBuffer, context, CL_MEM_READ_WRITE,
                                         std::max<std::size_t>(buffer.size_bytes(), 1), nullptr));
        set_buffer(i, scratch_.back().get());
    }
}

std::size_t Launcher::commands() const {
    return std::max<std::size_t>(cleared_.size() + kernels_.size(), 1);
}

void Launcher::enqueue_command(std::size_t index, cl_command_queue queue,
                               std::span<const cl_event> after, cl_event* event) const {
    const auto* events = after.empty() ? nullptr : after.data();
    if (index < cleared_.size()) {
        const auto place = cleared_[index];
        require_success(enqueue_clear(queue, plan_.buffers[place], bound_[place], after, event),
                        "clearing a buffer");
        return;
    }
    if (kernels_.empty()) {
        require_success(clEnqueueMarkerWithWaitList(queue, after.size(), events, event),
                        "enqueueing a marker");
        return;
    }
    index -= cleared_.size();
    const auto& launch = plan_.launches[index];
    const auto code = clEnqueueNDRangeKernel(
        queue, kernels_[index].get(), launch.global.size(),
        launch.offset.empty() ? nullptr : launch.offset.data(), launch.global.data(),
        launch.local.empty() ? nullptr : launch.local.data(), after.size(), events, event);
    if (code == CL_SUCCESS) return;
    fail_driver(code, fmt::format("launching kernel \"{}\" on {} work-items{}{}", launch.kernel,
                                  fmt::join(launch.global, " x "),
                                  launch.local.empty() ? "" : " in groups of ",
                                  fmt::join(launch.local, " x ")));
}

void Launcher::enqueue(cl_command_queue queue, std::span<const cl_event> after,
                       Handle<cl_event>* last, Handle<cl_event>* first) const {
    const auto count = commands();
    const bool chained = count > 1 && is_out_of_order(queue);
    Handle<cl_event> newest;
    for (std::size_t i = 0; i < count; ++i) {
        const bool gives_first = i == 0 && first != nullptr;
        const bool gives_last = i + 1 == count && last != nullptr;
        cl_event previous = newest.get();
        if (i > 0) after = {&previous, chained ? 1U : 0U};
        cl_event event = nullptr;
        enqueue_command(i, queue, after, chained || gives_first || gives_last ? &event : nullptr);
        newest.reset(event);
        if (gives_first) {
            clRetainEvent(event);
            first->reset(event);
        }
    }
    if (last != nullptr) *last = std::move(newest);
}

}  // namespace ktune
