#include "tuner/opencl/timing.hpp"

#include <chrono>
#include <cstddef>
#include <thread>

#include "tuner/opencl/handle.hpp"

namespace ktune {
namespace {

using HostClock = std::chrono::steady_clock;

double host_us_since(HostClock::time_point start) {
    return std::chrono::duration<double, std::micro>(HostClock::now() - start).count();
}

/// From the start of `first` to the end of `last`; 0 where the driver tells no later end.
double device_span_us(cl_event first, cl_event last) {
    const auto read = [](cl_event event, cl_profiling_info moment) {
        cl_ulong time_ns = 0;
        const auto code = clGetEventProfilingInfo(event, moment, sizeof time_ns, &time_ns, nullptr);
        require_success(code, "running on the device");
        return time_ns;
    };
    const auto start_ns = read(first, CL_PROFILING_COMMAND_START);
    const auto end_ns = read(last, CL_PROFILING_COMMAND_END);
    return end_ns > start_ns ? static_cast<double>(end_ns - start_ns) / 1000 : 0;
}

struct EventSpan final : TimedRuns {
    HostClock::time_point enqueued = HostClock::now();
    Handle<cl_event> first;
    Handle<cl_event> last;

    /// When a counter has wrapped, the host's time stands in. It is too long, so it crowns nobody.
    [[nodiscard]] double elapsed_us() const override {
        const double span_us = device_span_us(first.get(), last.get());
        return span_us > 0 ? span_us : host_us_since(enqueued);
    }
};

struct HostSpan final : TimedRuns {
    double span_us = 0;

    [[nodiscard]] double elapsed_us() const override { return span_us; }
};

/// Long enough to copy that the fastest GPU's timer ticks meanwhile.
constexpr std::size_t probe_copy_bytes = 2 << 20;

Handle<cl_event> copy_and_wait(cl_command_queue queue, cl_mem buffer) {
    cl_event event = nullptr;
    require_success(clEnqueueCopyBuffer(queue, buffer, buffer, 0, probe_copy_bytes,
                                        probe_copy_bytes, 0, nullptr, &event),
                    "testing the device's timer");
    Handle<cl_event> owned(event);
    require_success(clFinish(queue), "testing the device's timer");
    return owned;
}

/// Two copies with a pause between them span more than the pause, and less than the whole test.
bool timer_follows_host(cl_command_queue queue, cl_mem buffer) {
    const auto start = HostClock::now();
    const auto first = copy_and_wait(queue, buffer);
    const auto paused = HostClock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const double pause_us = host_us_since(paused);
    const auto last = copy_and_wait(queue, buffer);
    const double whole_us = host_us_since(start);
    try {
        const double span_us = device_span_us(first.get(), last.get());
        return device_span_us(last.get(), last.get()) > 0 && span_us > pause_us / 2 &&
               span_us < 2 * whole_us;
    } catch (const Error&) {
        return false;  // The commands ran, so the driver has no times to give.
    }
}

}  // namespace

bool has_working_timer(cl_context context, cl_command_queue queue) {
    const auto buffer = create_handle("testing the device's timer", clCreateBuffer, context,
                                      CL_MEM_READ_WRITE, 2 * probe_copy_bytes, nullptr);
    // Two of three decide, since a sound timer may be set anew at any moment.
    const bool first = timer_follows_host(queue, buffer.get());
    const bool second = timer_follows_host(queue, buffer.get());
    return first == second ? first : timer_follows_host(queue, buffer.get());
}

std::unique_ptr<TimedRuns> time_by_events(cl_command_queue queue, Launcher& launcher, int runs) {
    auto span = std::make_unique<EventSpan>();
    for (int run = 1; run <= runs; ++run) {
        launcher.enqueue(queue, {}, run == runs ? &span->last : nullptr,
                         run == 1 ? &span->first : nullptr);
    }
    return span;
}

std::unique_ptr<TimedRuns> time_by_host(cl_command_queue queue, Launcher& launcher, int runs) {
    auto span = std::make_unique<HostSpan>();
    require_success(clFinish(queue), "running on the device");
    const auto start = HostClock::now();
    for (int run = 0; run < runs; ++run) launcher.enqueue(queue);
    require_success(clFinish(queue), "running on the device");
    span->span_us = host_us_since(start);
    return span;
}

std::vector<double> time_each_launch(cl_command_queue queue, const Launcher& launcher,
                                     bool by_host) {
    const auto finish = [&] { require_success(clFinish(queue), "running on the device"); };
    std::vector<Handle<cl_event>> events(launcher.plan().launches.size());
    std::vector<double> times_us(events.size());
    const auto clears = launcher.commands() - events.size();
    for (std::size_t i = 0; i < clears; ++i) launcher.enqueue_command(i, queue, {}, nullptr);
    if (by_host) finish();
    for (std::size_t i = 0; i < events.size(); ++i) {
        const auto start = HostClock::now();
        cl_event event = nullptr;
        launcher.enqueue_command(clears + i, queue, {}, &event);
        events[i].reset(event);
        if (by_host) finish();
        times_us[i] = host_us_since(start);
    }
    finish();
    for (std::size_t i = 0; i < events.size() && !by_host; ++i)
        times_us[i] = device_span_us(events[i].get(), events[i].get());
    return times_us;
}

}  // namespace ktune
