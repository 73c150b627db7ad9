#include "clients/cpp/bound_plan.hpp"

#include <fmt/core.h>
#include <functional>

#include <algorithm>

#include "service/protocol/location.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/opencl/images.hpp"
#include "tuner/opencl/program_cache.hpp"

namespace ktune {
namespace {

constexpr std::int64_t program_cache_bytes = std::int64_t{1} << 30;

template <class Info>
Info queue_info(cl_command_queue queue, cl_uint name) {
    return object_info<Info>(clGetCommandQueueInfo, queue, name, "reading the queue");
}

template <class Info>
Info memory_info(cl_mem memory, cl_uint name) {
    return object_info<Info>(clGetMemObjectInfo, memory, name, "reading a buffer's size");
}

std::vector<std::byte> scalar_bytes(const Scalar& scalar, const Given& given) try {
    const auto& type = scalar.type;
    if (const auto* bytes = std::get_if<std::vector<std::byte>>(&given)) {
        if (bytes->size() == type.size_bytes()) return *bytes;
        throw InputError(
            fmt::format("it takes {} bytes, not {}", type.size_bytes(), bytes->size()));
    }
    if (type.layout)
        throw InputError(
            fmt::format("it takes {} bytes, as a struct or by their address", type.size_bytes()));
    if (const auto* lanes = std::get_if<std::vector<double>>(&given)) {
        return to_bytes(type, {lanes->begin(), lanes->end()});
    }
    if (const auto* number = std::get_if<double>(&given)) return to_bytes(type, {*number});
    if (const auto* number = std::get_if<std::int64_t>(&given)) return to_bytes(type, {*number});
    const auto* number = std::get_if<std::uint64_t>(&given);
    if (number == nullptr) throw InputError("it takes a number, not a buffer");
    if (*number <= INT64_MAX) return to_bytes(type, {*number});

    // A Value holds no such integer, but a ulong does.
    if (type.kind != Type::Kind::unsigned_integer || type.lane_bytes != sizeof *number) {
        return to_bytes(type, {static_cast<double>(*number)});
    }
    return to_bytes({Type::Kind::signed_integer, type.lane_bytes, type.lanes}, {*number});
} catch (const InputError& error) {
    throw InputError(fmt::format("scalar \"{}\": {}", scalar.name, error.what()));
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

cl_program BoundPlan::built(const Program& program) {
    for (const auto& [known, handle] : programs_) {
        if (known == program) return handle.get();
    }
    const ProgramCache cache{user_home().cache / "programs", program_cache_bytes};
    programs_.emplace_back(program, build_program(context_, device_, program, cache));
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
    const auto buffer = place_of(plan.buffers, name);
    if (!buffer || plan.buffers[*buffer].role == Role::scratch) refuse_name(name);
    if (!std::holds_alternative<cl_mem>(given)) {
        throw InputError(fmt::format("\"{}\" takes a buffer, not a number", name));
    }
    set_buffer(*buffer, std::get<cl_mem>(given));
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
        const auto state =
            buffers_[i].handle ? fmt::format("has {} bytes", buffers_[i].size_bytes) : "is not set";
        throw InputError(fmt::format("buffer \"{}\" {}, but the Problem needs {} bytes ({} x {})",
                                     buffer.name, state, buffer.size_bytes(), buffer.size,
                                     to_text(buffer.type)));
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
    const auto& buffers = launcher_->plan().buffers;
    const auto place = place_of(buffers, buffer);
    if (!place) refuse_name(buffer);
    return buffers[*place].size_bytes();
}

void BoundPlan::refuse_name(std::string_view name) const {
    std::vector<std::string> known;
    for (const auto& buffer : launcher_->plan().buffers) {
        if (buffer.role != Role::scratch) known.push_back(buffer.name);
    }
    for (const auto& scalar : launcher_->plan().scalars) known.push_back(scalar.name);
    throw InputError(fmt::format("unknown argument \"{}\"{}", name, suggest(name, known)));
}

}  // namespace ktune
