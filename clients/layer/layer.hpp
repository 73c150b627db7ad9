#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "tuner/capture/records/records.hpp"
#include "tuner/capture/records/tally.hpp"

/// The OpenCL loader layer behind `ktune capture` and `ktune exec`. It lives in somebody else's
/// program, so no failure of its own may reach that: it never prints, and passes on every call.
namespace ktune::layer {

using Dispatch = cl_icd_dispatch;

/// The functions below the layer. Our own calls go there too, and so pass no hook.
[[nodiscard]] const Dispatch& next();

[[nodiscard]] const capture::Settings& settings();

/// Null in a process that has outlived its `ktune`.
[[nodiscard]] capture::Tally* tally();

/// The one `State` of the process, since a hook gets no context. It is never destroyed, because a
/// driver's threads and the program's own destructors call OpenCL during `exit`.
template <class State>
[[nodiscard]] State& lasting() {
    static auto* const state = new State();
    return *state;
}

/// Runs bookkeeping whose failure costs no more than a capture or an Answer.
template <class Work>
void quietly(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception&) {
        return;
    }
}

/// Has `Note` hear of each object that the function `Entry` makes.
template <auto Entry, auto Note>
void hook_creation(Dispatch& hooks) {
    hooks.*Entry = [](auto... arguments) {
        auto* const made = (next().*Entry)(arguments...);
        if (made != nullptr) quietly([&] { Note(made); });
        return made;
    };
}

/// The answer of a `clGet..Info` function, or zeros if it fails.
template <class Info, class Get, class... Words>
[[nodiscard]] Info info(Get get, Words... words) {
    Info value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    return get(words..., sizeof(Info), &value, nullptr) == CL_SUCCESS ? value : Info{};
}

template <class Item, class Get, class... Words>
[[nodiscard]] std::vector<Item> list_info(Get get, Words... words) {
    std::size_t size_bytes = 0;
    if (get(words..., 0, nullptr, &size_bytes) != CL_SUCCESS) return {};
    std::vector<Item> items(size_bytes / sizeof(Item));  // NOLINT(bugprone-sizeof-expression)
    if (get(words..., size_bytes, items.data(), nullptr) != CL_SUCCESS) return {};
    return items;
}

/// Without the white space around it.
template <class Get, class... Words>
[[nodiscard]] std::string text_info(Get get, Words... words) {
    constexpr std::string_view padding(" \t\r\n\0", 5);
    const auto letters = list_info<char>(get, words...);
    std::string text(letters.begin(), letters.end());
    text.erase(text.find_last_not_of(padding) + 1);
    return text.erase(0, text.find_first_not_of(padding));
}

/// The arguments of `clEnqueueNDRangeKernel`.
struct Launch {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const std::size_t* offset;
    const std::size_t* global;
    const std::size_t* local;
    cl_uint wait_count;
    const cl_event* waits;
    cl_event* event;

    [[nodiscard]] cl_int enqueue() const {
        return next().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                             wait_count, waits, event);
    }
};

void hook_programs(Dispatch& hooks);
void hook_arguments(Dispatch& hooks);
void hook_capturing(Dispatch& hooks);
void hook_applying(Dispatch& hooks);

}  // namespace ktune::layer
