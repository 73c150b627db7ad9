#include "tuner/opencl/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include <tuple>
#include "tuner/opencl/comparer.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/opencl/launcher.hpp"
#include "tuner/opencl/memory.hpp"

namespace ktune {
namespace {

/// The events of the first and the last command of some runs.
struct EventSpan final : TimedRuns {
    Handle<cl_event> first;
    Handle<cl_event> last;

    [[nodiscard]] double elapsed_us() const override {
        const auto read = [](const Handle<cl_event>& event, cl_profiling_info moment) {
            cl_ulong time_ns = 0;
            require_success(
                clGetEventProfilingInfo(event.get(), moment, sizeof time_ns, &time_ns, nullptr),
                "running on the device");
            return time_ns;
        };
        const auto start_ns = read(first, CL_PROFILING_COMMAND_START);
        const auto end_ns = std::max(read(last, CL_PROFILING_COMMAND_END), start_ns + 1);
        return static_cast<double>(end_ns - start_ns) / 1000;
    }
};

class OpenClRunnable final : public Runnable {
public:
    OpenClRunnable(cl_command_queue queue, Launcher launcher)
        : queue_(queue), launcher_(std::move(launcher)) {}

    [[nodiscard]] const Plan& plan() const override { return launcher_.plan(); }

    void bind(std::size_t buffer, DeviceMemory& memory) override {
        launcher_.set_buffer(buffer, handle_of(memory));
    }

    void enqueue() override { launcher_.enqueue(queue_); }

    [[nodiscard]] std::unique_ptr<TimedRuns> enqueue_timed(int runs) override {
        auto span = std::make_unique<EventSpan>();
        for (int run = 1; run <= runs; ++run) {
            launcher_.enqueue(queue_, {}, run == runs ? &span->last : nullptr,
                              run == 1 ? &span->first : nullptr);
        }
        return span;
    }

private:
    cl_command_queue queue_;
    Launcher launcher_;
};

}  // namespace

OpenClBackend::OpenClBackend(cl_device_id id, ProgramCache cache)
    : OpenClBackend(id, describe_device(id), std::move(cache)) {}

OpenClBackend::OpenClBackend(cl_device_id id, Device device, ProgramCache cache)
    : id_(id),
      device_(std::move(device)),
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
    return std::make_unique<OpenClRunnable>(queue(), Launcher(std::move(plan), programs));
}

void OpenClBackend::build_ahead(const Program& program) {
    std::ignore = build_program(context(), id_, program, cache_);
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
    return opencl_memory(queue(), std::move(buffer), name);
}

std::unique_ptr<DeviceComparer> OpenClBackend::make_comparer() {
    return std::make_unique<OpenClComparer>(*this);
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
