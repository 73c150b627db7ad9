#include "clients/layer/recording.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace ktune::layer {
namespace {

/// Ample for the head of a `.npy` file.
constexpr std::uint64_t file_overhead_bytes = 256;

/// Only the program can complete a user event, and perhaps only once the launch has returned. When
/// its turn has come, a launch can be held back only by what another thread slipped in before it.
constexpr std::chrono::milliseconds patience_ahead(100);
constexpr std::chrono::milliseconds patience_with_launch(10'000);

void require_read(cl_int status) {
    if (status == CL_SUCCESS) return;
    throw Obstacle("its data cannot be read (OpenCL error " + std::to_string(status) + ')');
}

Obstacle past_limit() {
    return Obstacle("its data would pass the limit of " +
                    std::to_string(settings().most_bytes >> 20) + " MiB; --max-mb raises that");
}

}  // namespace

Recording::Recording(const Launch& launch, const Site& site, Await await)
    : site_(site),
      await_(await),
      programs_queue_(launch.queue),
      context_(info<cl_context>(next().clGetCommandQueueInfo, launch.queue, CL_QUEUE_CONTEXT)),
      record_{.program = site.source->key, .device = identity_of(site.device)} {
    if (!site.source->lack.empty()) throw Obstacle(site.source->lack);
    givens_ = read_arguments(launch.kernel, record_);
    if (launch.offset != nullptr) {
        record_.offset.assign(launch.offset, launch.offset + launch.dimensions);
    }
    record_.requires_local =
        info<capture::Extent>(next().clGetKernelWorkGroupInfo, launch.kernel, site.device,
                              CL_KERNEL_COMPILE_WORK_GROUP_SIZE) != capture::Extent{};
    auto size_bytes = tally()->data_bytes.load();
    for (const auto& memory : record_.memories) size_bytes += memory.size_bytes;
    if (size_bytes > settings().most_bytes) throw past_limit();

    await_turn(launch);
    cl_int status = CL_SUCCESS;
    queue_.reset(next().clCreateCommandQueue(context_, site.device, 0, &status));
    require_read(status);
    for (std::size_t index = 0; index < givens_.size(); ++index) before_.push_back(read(index));
}

Recording::~Recording() {
    tally()->data_bytes -= reserved_bytes_;
}

void Recording::await_turn(const Launch& launch) const {
    cl_event marker = nullptr;
    if (next().clEnqueueMarkerWithWaitList(launch.queue, launch.wait_count, launch.waits,
                                           &marker) != CL_SUCCESS) {
        throw Obstacle("the driver refused its list of events", true);
    }
    const Owned<cl_event> owned(marker, next().clReleaseEvent);
    // The program may have meant to flush the other queues later.
    for (cl_uint at = 0; at < launch.wait_count; ++at) {
        auto* const queue =
            info<cl_command_queue>(next().clGetEventInfo, launch.waits[at], CL_EVENT_COMMAND_QUEUE);
        if (queue != nullptr) next().clFlush(queue);
    }
    next().clFlush(launch.queue);
    await_(marker, patience_ahead);
}

// The way through a buffer of our own also serves memory that the host may not read.
std::string Recording::read(std::size_t index) const {
    const auto& memory = record_.memories[index];
    cl_int status = CL_SUCCESS;
    const Owned<cl_mem> copy(
        next().clCreateBuffer(context_, CL_MEM_READ_WRITE, memory.size_bytes, nullptr, &status),
        next().clReleaseMemObject);
    require_read(status);
    auto* const handle = givens_[index].handle;
    if (memory.image.empty()) {
        require_read(next().clEnqueueCopyBuffer(queue_.get(), handle, copy.get(), 0, 0,
                                                memory.size_bytes, 0, nullptr, nullptr));
    } else {
        const capture::Extent origin{};
        capture::Extent region{1, 1, 1};
        std::ranges::copy(memory.image, region.begin());
        require_read(next().clEnqueueCopyImageToBuffer(queue_.get(), handle, copy.get(),
                                                       origin.data(), region.data(), 0, 0, nullptr,
                                                       nullptr));
    }
    std::string content(memory.size_bytes, '\0');
    require_read(next().clEnqueueReadBuffer(queue_.get(), copy.get(), CL_TRUE, 0, content.size(),
                                            content.data(), 0, nullptr, nullptr));
    return content;
}

void Recording::reserve(std::uint64_t size_bytes) {
    size_bytes += file_overhead_bytes;
    reserved_bytes_ += size_bytes;
    if ((tally()->data_bytes += size_bytes) > settings().most_bytes) throw past_limit();
}

/// Refuses a launch whose Spec would pass Configs that the program could not use.
void Recording::require_meaning() const {
    const auto& memories = record_.memories;
    if (std::ranges::none_of(memories, &capture::Memory::changed)) {
        throw Obstacle(
            "its first launches changed no byte, which checks nothing; --skip takes later ones",
            true);
    }
    for (std::size_t a = 0; a < givens_.size(); ++a) {
        for (std::size_t b = 0; b < givens_.size(); ++b) {
            if (a == b || !memories[a].changed || !givens_[a].overlaps(givens_[b])) continue;
            throw Obstacle("two of its arguments overlap in part, and it writes to one");
        }
    }
}

void Recording::finish(cl_event launched) {
    next().clFlush(programs_queue_);
    await_(launched, patience_with_launch);
    std::vector<std::string> after(givens_.size());
    for (std::size_t index = 0; index < givens_.size(); ++index) {
        auto content = read(index);
        record_.memories[index].changed = content != before_[index];
        reserve(content.size());
        if (!record_.memories[index].changed) continue;
        reserve(content.size());
        after[index] = std::move(content);
    }
    require_meaning();

    store_source(*site_.source);
    const auto folder = std::filesystem::path(settings().launches) /
                        std::to_string(site_.row - tally()->rows.data());
    mkdir(folder.c_str(), S_IRWXU);
    for (std::size_t index = 0; index < givens_.size(); ++index) {
        const auto stem = folder / std::to_string(index);
        write_private(stem.string() + ".before", before_[index]);
        if (record_.memories[index].changed) write_private(stem.string() + ".after", after[index]);
    }
    write_private(folder / capture::launch_file, nlohmann::json(record_).dump());
    reserved_bytes_ = 0;
}

}  // namespace ktune::layer
