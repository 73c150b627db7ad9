// `ktune capture`: times every launch, and records one of each Site.

#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "clients/layer/recording.hpp"

namespace ktune::layer {
namespace {

using namespace std::chrono_literals;
using RowState = capture::TallyRow::State;

/// How many launches of a Site may meet an Obstacle that passes.
constexpr std::uint32_t most_tries = 8;

constexpr auto longest_wait = 120s;

/// A driver's thread must not wait for the driver.
thread_local bool is_in_callback = false;

struct UserEvents {
    std::mutex mutex;
    std::set<cl_event> open;
};

void note_user_event(cl_event event) {
    auto& events = lasting<UserEvents>();
    const std::lock_guard held(events.mutex);
    events.open.insert(event);
}

cl_int set_user_event(cl_event event, cl_int status) {
    auto& events = lasting<UserEvents>();
    std::unique_lock held(events.mutex);
    events.open.erase(event);
    held.unlock();
    return next().clSetUserEventStatus(event, status);
}

bool has_open_user_event() {
    auto& events = lasting<UserEvents>();
    const std::lock_guard held(events.mutex);
    return !events.open.empty();
}

/// It polls, because `clWaitForEvents` cannot give up.
void await_event(cl_event event, std::chrono::milliseconds patience) {
    const auto start = std::chrono::steady_clock::now();
    while (true) {
        const auto status =
            info<cl_int>(next().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        if (status == CL_COMPLETE) return;
        if (status < 0) throw Obstacle("it failed, or a command ahead of it did", true);
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited > patience && has_open_user_event()) {
            throw Obstacle("it waits for a user event", true);
        }
        if (waited > longest_wait) throw Obstacle("it had not ended after two minutes");
        std::this_thread::sleep_for(200us);
    }
}

cl_int set_event_callback(cl_event event, cl_int when, void (*notify)(cl_event, cl_int, void*),
                          void* context) {
    struct Callback {
        void (*notify)(cl_event, cl_int, void*);
        void* context;
    };
    auto* const theirs = notify == nullptr ? nullptr : new (std::nothrow) Callback{notify, context};
    if (theirs == nullptr) return next().clSetEventCallback(event, when, notify, context);
    const auto call = [](cl_event ended, cl_int status, void* held) {
        const std::unique_ptr<Callback> callback(static_cast<Callback*>(held));
        const bool was_in_callback = std::exchange(is_in_callback, true);
        callback->notify(ended, status, callback->context);
        is_in_callback = was_in_callback;
    };
    const auto status = next().clSetEventCallback(event, when, call, theirs);
    if (status != CL_SUCCESS) delete theirs;
    return status;
}

void add_time(cl_event event, cl_int /*status*/, void* held) {
    const auto get = next().clGetEventProfilingInfo;
    const auto start_ns = info<cl_ulong>(get, event, CL_PROFILING_COMMAND_START);
    const auto end_ns = info<cl_ulong>(get, event, CL_PROFILING_COMMAND_END);
    next().clReleaseEvent(event);
    if (start_ns == 0 || end_ns < start_ns) return;
    auto& row = *static_cast<capture::TallyRow*>(held);
    row.time_ns += end_ns - start_ns;
    ++row.timed;
}

bool takes_launch(const Site& site) {
    const auto& asked = settings().kernels;
    return site.row->state == RowState::open && !is_in_callback &&
           (asked.empty() || asked.contains(site.kernel)) &&
           site.row->launches >= settings().skip && site.row->claim();
}

/// Whether the step succeeded. If not, the row says why, and is free again if that may pass.
template <class Step>
bool attempt(capture::TallyRow& row, const Step& step) {
    try {
        step();
        return true;
    } catch (const std::exception& error) {
        const auto* obstacle = dynamic_cast<const Obstacle*>(&error);
        const bool passes = obstacle != nullptr && obstacle->passing && ++row.tries < most_tries;
        row.reason.set(error.what());
        row.state = passes ? RowState::open : RowState::done;
        return false;
    }
}

cl_int enqueue_watched(Launch launch) {
    const auto site = find_site(launch, nullptr);
    if (!site || site->row == nullptr) {
        const auto status = launch.enqueue();
        if (site && status == CL_SUCCESS) count_launch(*site);
        return status;
    }
    auto& row = *site->row;
    std::optional<Recording> recording;
    if (takes_launch(*site)) attempt(row, [&] { recording.emplace(launch, *site, await_event); });

    cl_event event = nullptr;
    auto* const their_event = std::exchange(launch.event, &event);
    if (const auto status = launch.enqueue(); status != CL_SUCCESS) {
        if (recording) row.state = RowState::open;
        return status;
    }
    count_launch(*site);
    if (their_event != nullptr) next().clRetainEvent(*their_event = event);
    if (recording && attempt(row, [&] { recording->finish(event); })) {
        row.reason.set("");
        row.state = RowState::done;
        // A callback may come too late for a program that is about to end.
        add_time(event, CL_COMPLETE, &row);
    } else if (next().clSetEventCallback(event, CL_COMPLETE, add_time, &row) != CL_SUCCESS) {
        next().clReleaseEvent(event);
    }
    return CL_SUCCESS;
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event* waits, cl_event* event) {
    const std::size_t one = 1;
    return enqueue_watched({queue, kernel, 1, nullptr, &one, &one, wait_count, waits, event});
}

cl_command_queue create_timed_queue(cl_context context, cl_device_id device,
                                    cl_command_queue_properties properties, cl_int* status) {
    return next().clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                       status);
}

cl_command_queue create_timed_queue_with(cl_context context, cl_device_id device,
                                         const cl_queue_properties* given, cl_int* status) {
    std::array<cl_queue_properties, 64> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
    std::size_t count = 2;
    for (; given != nullptr && given[0] != 0 && count + 2 < properties.size(); given += 2) {
        if (given[0] == CL_QUEUE_PROPERTIES) {
            properties[1] |= given[1];
        } else {
            properties.at(count++) = given[0];
            properties.at(count++) = given[1];
        }
    }
    return next().clCreateCommandQueueWithProperties(context, device, properties.data(), status);
}

}  // namespace

void hook_capturing(Dispatch& hooks) {
    hooks.clEnqueueNDRangeKernel = [](auto... words) { return enqueue_watched(Launch{words...}); };
    hooks.clEnqueueTask = enqueue_task;
    hooks.clCreateCommandQueue = create_timed_queue;
    hooks.clCreateCommandQueueWithProperties = create_timed_queue_with;
    hook_creation<&Dispatch::clCreateUserEvent, note_user_event>(hooks);
    hooks.clSetUserEventStatus = set_user_event;
    hooks.clSetEventCallback = set_event_callback;
}

}  // namespace ktune::layer
