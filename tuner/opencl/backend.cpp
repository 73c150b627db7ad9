#include "tuner/opencl/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include <array>
#include <cstring>
#include <tuple>
#include "tuner/opencl/devices.hpp"
#include "tuner/opencl/images.hpp"
#include "tuner/opencl/launcher.hpp"
#include "tuner/opencl/timing.hpp"

namespace ktune {
namespace {

/// A buffer whose commands go to `queue`, which must outlive it.
class OpenClMemory final : public DeviceMemory {
public:
    OpenClMemory(cl_command_queue queue, Handle<cl_mem> buffer, std::string name)
        : queue_(queue), buffer_(std::move(buffer)), name_(std::move(name)) {}

    [[nodiscard]] cl_mem get() const { return buffer_.get(); }

    void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) override {
        if (size_bytes == 0) return;
        std::array<std::byte, 8> pattern{};
        for (std::size_t i = 0; i < pattern.size(); i += lane_bytes) {
            std::memcpy(&pattern[i], &lane, lane_bytes);
        }
        // Wider patterns fill sooner, but one of over 4 bytes takes a slow path on some GPUs.
        const auto width = size_bytes % 4 == 0 ? std::max<std::size_t>(lane_bytes, 4) : lane_bytes;
        require_success(clEnqueueFillBuffer(queue_, get(), pattern.data(), width, 0, size_bytes, 0,
                                            nullptr, nullptr),
                        "filling a buffer");
    }

    void copy_from(const DeviceMemory& source, std::size_t size_bytes) override {
        if (size_bytes == 0) return;
        require_success(clEnqueueCopyBuffer(queue_, handle_of(source), get(), 0, 0, size_bytes, 0,
                                            nullptr, nullptr),
                        "copying a buffer");
    }

    void write(std::size_t offset_bytes, std::span<const std::byte> content) override {
        if (content.empty()) return;
        // Some drivers allocate at the first write, so its failure names the buffer.
        const auto code = clEnqueueWriteBuffer(queue_, get(), CL_TRUE, offset_bytes, content.size(),
                                               content.data(), 0, nullptr, nullptr);
        if (code != CL_SUCCESS) fail_driver(code, fmt::format("writing \"{}\"", name_));
    }

    void read(std::size_t offset_bytes, std::span<std::byte> content) const override {
        if (content.empty()) return;
        require_success(clEnqueueReadBuffer(queue_, get(), CL_TRUE, offset_bytes, content.size(),
                                            content.data(), 0, nullptr, nullptr),
                        "reading a buffer");
    }

    [[nodiscard]] HostBytes map(std::size_t size_bytes) const override {
        if (size_bytes == 0) return {std::span<std::byte>(), nullptr};
        cl_int code = CL_SUCCESS;
        auto* start = clEnqueueMapBuffer(queue_, get(), CL_TRUE, CL_MAP_READ, 0, size_bytes, 0,
                                         nullptr, nullptr, &code);
        require_success(code, "reading a buffer");
        return {std::span(static_cast<std::byte*>(start), size_bytes), [this](std::byte* mapped) {
                    clEnqueueUnmapMemObject(queue_, get(), mapped, 0, nullptr, nullptr);
                }};
    }

    [[nodiscard]] std::unique_ptr<DeviceMemory> part(std::size_t offset_bytes,
                                                     std::size_t size_bytes) override {
        const cl_buffer_region region{offset_bytes, size_bytes};
        auto view = create_handle("making a sub-buffer", clCreateSubBuffer, get(),
                                  CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
        return std::make_unique<OpenClMemory>(queue_, std::move(view), name_);
    }

private:
    cl_command_queue queue_;
    Handle<cl_mem> buffer_;
    std::string name_;
};

/// An image, which all but kernels reach through a buffer that holds its pixels row after row.
class OpenClImage final : public DeviceMemory {
public:
    OpenClImage(cl_command_queue queue, Handle<cl_mem> image, const ImageShape& shape,
                std::unique_ptr<DeviceMemory> pixels)
        : queue_(queue),
          image_(std::move(image)),
          region_(image_region(shape)),
          pixels_(std::move(pixels)) {}

    [[nodiscard]] cl_mem get() const { return image_.get(); }

    /// The buffer, brought up to date.
    DeviceMemory& pixels() const {
        require_success(
            clEnqueueCopyImageToBuffer(queue_, get(), handle_of(*pixels_), image_origin.data(),
                                       region_.data(), 0, 0, nullptr, nullptr),
            "reading an image");
        return *pixels_;
    }

    void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) override {
        pixels().fill(size_bytes, lane, lane_bytes);
        store();
    }

    void copy_from(const DeviceMemory& source, std::size_t size_bytes) override {
        pixels().copy_from(source, size_bytes);
        store();
    }

    void write(std::size_t offset_bytes, std::span<const std::byte> content) override {
        pixels().write(offset_bytes, content);
        store();
    }

    void read(std::size_t offset_bytes, std::span<std::byte> content) const override {
        pixels().read(offset_bytes, content);
    }

    [[nodiscard]] HostBytes map(std::size_t size_bytes) const override {
        return pixels().map(size_bytes);
    }

    [[nodiscard]] std::unique_ptr<DeviceMemory> part(std::size_t /*offset_bytes*/,
                                                     std::size_t /*size_bytes*/) override {
        throw Error("an image has no parts");
    }

private:
    void store() {
        require_success(
            clEnqueueCopyBufferToImage(queue_, handle_of(*pixels_), get(), 0, image_origin.data(),
                                       region_.data(), 0, nullptr, nullptr),
            "writing an image");
    }

    cl_command_queue queue_;
    Handle<cl_mem> image_;
    std::array<std::size_t, 3> region_;
    std::unique_ptr<DeviceMemory> pixels_;
};

class OpenClRunnable final : public Runnable {
public:
    OpenClRunnable(cl_command_queue queue, Launcher launcher, bool times_by_host)
        : queue_(queue), launcher_(std::move(launcher)), times_by_host_(times_by_host) {}

    [[nodiscard]] const Plan& plan() const override { return launcher_.plan(); }

    [[nodiscard]] Resources resources() const override {
        return launcher_.resources(object_info<cl_device_id>(clGetCommandQueueInfo, queue_,
                                                             CL_QUEUE_DEVICE, "reading the queue"));
    }

    void bind(std::size_t buffer, DeviceMemory& memory) override {
        const auto* image = dynamic_cast<const OpenClImage*>(&memory);
        launcher_.set_buffer(buffer, image != nullptr ? image->get() : handle_of(memory));
    }

    void enqueue() override { launcher_.enqueue(queue_); }

    [[nodiscard]] std::unique_ptr<TimedRuns> enqueue_timed(int runs) override {
        return times_by_host_ ? time_by_host(queue_, launcher_, runs)
                              : time_by_events(queue_, launcher_, runs);
    }

    [[nodiscard]] std::vector<double> time_launches() override {
        return time_each_launch(queue_, launcher_, times_by_host_);
    }

private:
    cl_command_queue queue_;
    Launcher launcher_;
    bool times_by_host_;
};

}  // namespace

cl_mem handle_of(const DeviceMemory& memory) {
    const auto* image = dynamic_cast<const OpenClImage*>(&memory);
    return dynamic_cast<const OpenClMemory&>(image != nullptr ? image->pixels() : memory).get();
}

OpenClBackend::OpenClBackend(cl_device_id id, ProgramCache cache)
    : OpenClBackend(id, describe_device(id), std::move(cache)) {}

OpenClBackend::OpenClBackend(cl_device_id id, Device device, ProgramCache cache)
    : id_(id),
      device_(std::move(device)),
      is_simulator_(describe_device(id).identity.platform == "Oclgrind"),
      cache_(std::move(cache)),
      context_(
          create_handle("opening the device", clCreateContext, nullptr, 1, &id_, nullptr, nullptr)),
      queue_(create_handle("making a queue", clCreateCommandQueue, context_.get(), id,
                           CL_QUEUE_PROFILING_ENABLE)) {}

Handle<cl_program> OpenClBackend::build(const Program& program) {
    constexpr std::size_t most_recent = 256;
    const auto known = std::ranges::find_if(recent_, [&](const auto& entry) {
        return entry.first.options == program.options && entry.first.source == program.source;
    });
    if (known != recent_.end()) {
        recent_.splice(recent_.begin(), recent_, known);
    } else {
        recent_.emplace_front(program, build_program(context(), id_, program, cache_));
        if (recent_.size() > most_recent) recent_.pop_back();
    }
    auto* built = recent_.front().second.get();
    clRetainProgram(built);
    return Handle<cl_program>(built);
}

std::unique_ptr<Runnable> OpenClBackend::load(Plan plan) {
    std::vector<Handle<cl_program>> owned;
    std::vector<cl_program> programs;
    for (const auto& program : plan.programs) {
        programs.push_back(owned.emplace_back(build(program)).get());
    }
    return std::make_unique<OpenClRunnable>(queue(), Launcher(std::move(plan), programs),
                                            times_by_host());
}

void OpenClBackend::build_ahead(const Program& program) {
    std::ignore = build_program(context(), id_, program, cache_);
    // A binary may be intermediate code, as NVIDIA's is, which the driver compiles as it loads it.
    // Loading it once here leaves that in the driver's cache too.
    if (!cache_.folder.empty()) std::ignore = build_program(context(), id_, program, cache_);
}

bool OpenClBackend::times_by_host() {
    if (!times_by_host_) times_by_host_ = !is_simulator() && !has_working_timer(context(), queue());
    return *times_by_host_;
}

std::int64_t OpenClBackend::memory_cache_bytes() const {
    cl_ulong size_bytes = 0;
    clGetDeviceInfo(id_, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof size_bytes, &size_bytes, nullptr);
    return static_cast<std::int64_t>(size_bytes);
}

std::unique_ptr<DeviceMemory> OpenClBackend::allocate(std::size_t size_bytes,
                                                      const std::string& name) {
    auto buffer = create_handle(fmt::format("allocating {} bytes for \"{}\"", size_bytes, name),
                                clCreateBuffer, context(), CL_MEM_READ_WRITE,
                                std::max<std::size_t>(size_bytes, 1), nullptr);
    return std::make_unique<OpenClMemory>(queue(), std::move(buffer), name);
}

std::unique_ptr<DeviceMemory> OpenClBackend::allocate_image(const Buffer& buffer) {
    auto image = create_image(context(), buffer);
    return std::make_unique<OpenClImage>(queue(), std::move(image), *buffer.image,
                                         allocate(buffer.size_bytes(), buffer.name));
}

void OpenClBackend::finish() {
    require_success(clFinish(queue()), "running on the device");
}

bool OpenClBackend::works() {
    cl_uint word = 0;
    const Handle<cl_mem> probe(
        clCreateBuffer(context(), CL_MEM_READ_WRITE, sizeof word, nullptr, nullptr));
    return clFinish(queue()) == CL_SUCCESS && probe &&
           clEnqueueWriteBuffer(queue(), probe.get(), CL_TRUE, 0, sizeof word, &word, 0, nullptr,
                                nullptr) == CL_SUCCESS &&
           clFinish(queue()) == CL_SUCCESS;
}

}  // namespace ktune
