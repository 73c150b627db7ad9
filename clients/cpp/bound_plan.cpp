#include "clients/cpp/bound_plan.hpp"

#include <fmt/core.h>
#include <functional>

#include <algorithm>

#include "tuner/opencl/devices.hpp"
#include "tuner/opencl/images.hpp"
#include "tuner/opencl/program_cache.hpp"

namespace ktune {
namespace {

template <class Info>
Info queue_info(cl_command_queue queue, cl_uint name) {
    return object_info<Info>(clGetCommandQueueInfo, queue, name, "reading the queue");
}

template <class Info>
Info memory_info(cl_mem memory, cl_uint name) {
    return object_info<Info>(clGetMemObjectInfo, memory, name, "reading a buffer's size");
}

/// Whether an image can stand for the one that is wanted.
bool covers(const ImageShape& given, const ImageShape& wanted) {
    return given.channels == wanted.channels && given.channel_type == wanted.channel_type &&
           std::ranges::equal(given.extent, wanted.extent, std::greater_equal());
}

}  // namespace

BoundPlan::BoundPlan(cl_command_queue queue)
    : context_(queue_info<cl_context>(queue, CL_QUEUE_CONTEXT)),
      device_(queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE)),
      out_of_order_(queue_info<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES) &
                    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
    clRetainCommandQueue(queue);
    queue_.reset(queue);
}

Device BoundPlan::device() const {
    return describe_device(device_);
}

cl_program BoundPlan::built(const Program& program) {
    for (const auto& [known, handle] : programs_) {
        if (known == program) return handle.get();
    }
    programs_.emplace_back(program,
                           build_program(context_, device_, program, users_program_cache()));
    return programs_.back().second.get();
}

void BoundPlan::load(Plan plan) {
    std::vector<cl_program> programs;
    programs.reserve(plan.programs.size());
    for (const auto& program : plan.programs) programs.push_back(built(program));
    Launcher launcher(std::move(plan), programs);
    launcher.allocate_scratch(context_);
    buffers_.resize(launcher.plan().buffers.size());
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (launcher.plan().buffers[i].role == Role::scratch) continue;
        launcher.set_buffer(i, buffers_[i].handle.get());
    }
    for (const auto& [index, given] : scalars_) {
        launcher.set_scalar(index, scalar_bytes(launcher.plan().scalars[index], given));
    }
    launcher_ = std::move(launcher);
}

void BoundPlan::set(std::string_view name, const Given& given) {
    const auto& plan = launcher_->plan();
    if (const auto scalar = place_of(plan.scalars, name)) {
        launcher_->set_scalar(*scalar, scalar_bytes(plan.scalars[*scalar], given));
        scalars_[*scalar] = given;
        return;
    }
    const auto buffer = bindable_place(plan, name);
    if (!std::holds_alternative<cl_mem>(given)) {
        throw InputError(fmt::format("\"{}\" takes a buffer, not a number", name));
    }
    set_buffer(buffer, std::get<cl_mem>(given));
}

void BoundPlan::set_buffer(std::size_t index, cl_mem memory) {
    if (memory == buffers_[index].handle.get()) return;
    BoundBuffer bound;
    if (memory != nullptr) {
        if (memory_info<cl_context>(memory, CL_MEM_CONTEXT) != context_) {
            throw InputError(fmt::format("buffer \"{}\" is of another context than the queue",
                                         launcher_->plan().buffers[index].name));
        }
        bound.image = describe_image(memory);
        if (const auto& buffer = launcher_->plan().buffers[index];
            bound.image.has_value() != buffer.image.has_value()) {
            throw InputError(
                fmt::format("\"{}\" takes {}", buffer.name,
                            buffer.image ? "an image, not a buffer" : "a buffer, not an image"));
        }
        bound.size_bytes = memory_info<std::size_t>(memory, CL_MEM_SIZE);
        clRetainMemObject(memory);
        bound.handle.reset(memory);
    }
    launcher_->set_buffer(index, memory);
    buffers_[index] = std::move(bound);
}

void BoundPlan::require_buffers() const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = launcher_->plan().buffers[i];
        if (buffer.role != Role::scratch && buffer.image) {
            const auto& given = buffers_[i].image;
            if (given && covers(*given, *buffer.image)) continue;
            throw InputError(fmt::format("image \"{}\" is {}, but the Problem needs {}",
                                         buffer.name, given ? to_text(*given) : "not set",
                                         to_text(*buffer.image)));
        }
        if (buffer.role == Role::scratch || buffers_[i].size_bytes >= buffer.size_bytes()) continue;
        refuse_short_buffer(
            buffer, buffers_[i].handle ? std::optional(buffers_[i].size_bytes) : std::nullopt);
    }
}

void BoundPlan::enqueue(std::span<const cl_event> after, cl_event* done) {
    require_buffers();
    // The caller cannot know that two launches share scratch buffers, so they are kept in order.
    const bool chained =
        out_of_order_ && std::ranges::any_of(launcher_->plan().buffers, [](const Buffer& buffer) {
            return buffer.role == Role::scratch;
        });
    std::vector<cl_event> with_previous;
    if (scratch_free_) {
        with_previous.assign(after.begin(), after.end());
        with_previous.push_back(scratch_free_.get());
        after = with_previous;
    }
    Handle<cl_event> last;
    launcher_->enqueue(queue_.get(), after, chained || done != nullptr ? &last : nullptr);
    if (done != nullptr) clRetainEvent(*done = last.get());
    if (chained) scratch_free_ = std::move(last);
}

std::size_t BoundPlan::size_bytes(std::string_view buffer) const {
    return buffer_bytes(launcher_->plan(), buffer);
}

}  // namespace ktune
