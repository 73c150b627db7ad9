#include "tuner/opencl/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tuner/opencl/devices.hpp"

namespace ktune {

Context::Context(cl_device_id id, ProgramCache cache)
    : Context(id, describe_device(id), std::move(cache)) {}

Context::Context(cl_device_id id, Device device, ProgramCache cache)
    : id_(id),
      device_(std::move(device)),
      cache_(std::move(cache)),
      context_(
          create_handle("opening the device", clCreateContext, nullptr, 1, &id_, nullptr, nullptr)),
      queue_(create_handle("making a queue", clCreateCommandQueue, context_.get(), id,
                           CL_QUEUE_PROFILING_ENABLE)) {}

Handle<cl_program> Context::build(const Program& program) {
    constexpr std::size_t most_recent = 256;
    const auto known = std::ranges::find_if(recent_, [&](const auto& entry) {
        return entry.first.options == program.options && entry.first.source == program.source;
    });
    if (known != recent_.end()) {
        recent_.splice(recent_.begin(), recent_, known);
    } else {
        recent_.emplace_front(program, build_program(get(), id_, program, cache_));
        if (recent_.size() > most_recent) recent_.pop_back();
    }
    auto* built = recent_.front().second.get();
    clRetainProgram(built);
    return Handle<cl_program>(built);
}

Launcher Context::load(Plan plan) {
    std::vector<Handle<cl_program>> owned;
    std::vector<cl_program> programs;
    for (const auto& program : plan.programs) {
        programs.push_back(owned.emplace_back(build(program)).get());
    }
    return {std::move(plan), programs};
}

Handle<cl_mem> Context::allocate(std::size_t size_bytes, const std::string& name) const {
    return create_handle(fmt::format("allocating {} bytes for \"{}\"", size_bytes, name),
                         clCreateBuffer, get(), CL_MEM_READ_WRITE,
                         std::max<std::size_t>(size_bytes, 1), nullptr);
}

void Context::finish() const {
    require_success(clFinish(queue()), "running on the device");
}

bool Context::works() const {
    cl_uint word = 0;
    const Handle<cl_mem> probe(
        clCreateBuffer(get(), CL_MEM_READ_WRITE, sizeof word, nullptr, nullptr));
    return clFinish(queue()) == CL_SUCCESS && probe &&
           clEnqueueWriteBuffer(queue(), probe.get(), CL_TRUE, 0, sizeof word, &word, 0, nullptr,
                                nullptr) == CL_SUCCESS &&
           clFinish(queue()) == CL_SUCCESS;
}

}  // namespace ktune
