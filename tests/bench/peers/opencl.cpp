#include "tests/bench/peers/opencl.hpp"

#include <algorithm>

#include "tuner/opencl/program_cache.hpp"

namespace ktune {

OpenclMemory::OpenclMemory(cl_context context, cl_device_id device, const Plan& plan)
    : context_(context),
      device_(device),
      queue_(create_handle("making a queue", clCreateCommandQueue, context, device, 0)) {
    for (const auto& buffer : plan.buffers) {
        buffers_.emplace_back();
        if (buffer.role == Role::scratch) continue;
        buffers_.back() =
            create_handle("making a buffer", clCreateBuffer, context, CL_MEM_READ_WRITE,
                          std::max<std::size_t>(buffer.size_bytes(), 1), nullptr);
    }
}

void OpenclMemory::write(std::size_t place, std::span<const std::byte> content) {
    require_success(clEnqueueWriteBuffer(queue(), buffer(place), CL_TRUE, 0, content.size(),
                                         content.data(), 0, nullptr, nullptr),
                    "writing a buffer");
}

void OpenclMemory::read(std::size_t place, std::span<std::byte> content) {
    require_success(clEnqueueReadBuffer(queue(), buffer(place), CL_TRUE, 0, content.size(),
                                        content.data(), 0, nullptr, nullptr),
                    "reading a buffer");
}

void OpenclMemory::finish() {
    require_success(clFinish(queue()), "finishing a batch");
}

Contender OpenclMemory::contender(std::string name, const Plan& plan) {
    std::vector<Handle<cl_program>> owned;
    std::vector<cl_program> programs;
    for (const auto& program : plan.programs) {
        owned.push_back(build_program(context_, device_, program, {}));
        programs.push_back(owned.back().get());
    }
    const auto launcher = std::make_shared<Launcher>(plan, programs);
    launcher->allocate_scratch(context_);
    for (std::size_t place = 0; place < buffers_.size(); ++place) {
        if (buffers_[place]) launcher->set_buffer(place, buffer(place));
    }
    return {std::move(name), this, [launcher, this] { launcher->enqueue(queue()); }};
}

}  // namespace ktune
