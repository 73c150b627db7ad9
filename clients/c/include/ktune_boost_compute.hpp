// Tunes Boost.Compute's own algorithms, and hands them the result.
//
//     ktune::tune_boost_reduce<int>(queue, 1 << 24);     // once per machine
//     ktune::fill_parameter_cache(queue.get_device());   // in each program
//
// Boost.Compute keeps one set of params for each algorithm, type and device, under a key such as
// `__boost_reduce_on_gpu_int`. Here each key is the name of a Study, whose Problem is empty.
#pragma once

#include <algorithm>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/detail/parameter_cache.hpp>
#include <chrono>
#include <functional>
#include <random>

#include "ktune.hpp"

namespace ktune {
inline namespace v1 {

/// One use of a Boost.Compute algorithm, on the caller's data.
struct BoostWorkload {
    std::function<void()> reset;  ///< Restores inputs and spoils outputs. It is not timed.
    std::function<void()> run;    ///< Enqueues the algorithm.
    std::function<bool()> check;  ///< Whether the result is right.
};

namespace detail {

using BoostCache = boost::compute::detail::parameter_cache;
using BoostEntries = std::map<std::pair<std::string, std::string>, boost::compute::uint_>;

// The cache's `set` makes it rewrite the user's file in ~/.boost_compute at exit, and nothing
// undoes a `set`. So its map is reached directly, which an explicit instantiation may do.
inline BoostEntries& entries_of(BoostCache& cache);
template <BoostEntries BoostCache::*entries>
struct OpenBoostCache {
    friend BoostEntries& entries_of(BoostCache& cache) { return cache.*entries; }
};
template struct OpenBoostCache<&BoostCache::m_cache>;

inline BoostEntries& boost_entries(const boost::compute::device& device) {
    return entries_of(*BoostCache::get_global_cache(device));
}

inline void apply(const Answer& answer, const std::string& key, BoostEntries& entries) {
    for (const auto& param : answer.params()) {
        const auto value = answer.value(param.c_str(), std::int64_t{-1});
        if (value >= 0 && value <= UINT32_MAX) {
            entries[{key, param}] = static_cast<boost::compute::uint_>(value);
        }
    }
}

/// Puts the cache back as it was, so that no Config that is only being tried stays in it.
class BoostCacheGuard {
public:
    explicit BoostCacheGuard(BoostEntries& entries) : entries_(entries), before_(entries) {}
    BoostCacheGuard(const BoostCacheGuard&) = delete;
    BoostCacheGuard& operator=(const BoostCacheGuard&) = delete;
    ~BoostCacheGuard() { entries_.swap(before_); }

private:
    BoostEntries& entries_;
    BoostEntries before_;
};

/// The median wall time of checked runs, or nothing if one was wrong.
inline std::optional<double> time_checked(boost::compute::command_queue& queue,
                                          const BoostWorkload& workload) {
    std::vector<double> times_us(8);
    for (auto& time_us : times_us) {
        if (workload.reset) workload.reset();
        queue.finish();
        const auto start = std::chrono::steady_clock::now();
        workload.run();
        queue.finish();
        const auto time = std::chrono::steady_clock::now() - start;
        time_us = std::chrono::duration<double, std::micro>(time).count();
        if (!workload.check()) return std::nullopt;
    }
    // The first run builds the program.
    std::sort(times_us.begin() + 1, times_us.end());
    return times_us[times_us.size() / 2];
}

}  // namespace detail

/// Gives Boost.Compute every Config that was tuned for the device, and returns how many. The cache
/// is per thread under BOOST_COMPUTE_THREAD_SAFE, so call this in each. The user's offline cache
/// file is left alone.
inline std::size_t fill_parameter_cache(const boost::compute::device& device,
                                        const Client& client = {}) {
    std::size_t filled = 0;
    for (const auto& key : client.kernels("__boost_")) {
        const auto answer = client.get(key, {}, device);
        if (answer.source() == "default") continue;
        detail::apply(answer, key, detail::boost_entries(device));
        ++filled;
    }
    return filled;
}

/// Runs a Study over the `params` that an algorithm reads under `key`, checking every run, and
/// leaves the winner in this thread's cache. It carries on from stored Trials. Throws
/// std::runtime_error when no daemon answers.
inline Answer tune_boost(boost::compute::command_queue& queue, const std::string& key,
                         const Params& params, const BoostWorkload& workload,
                         const StudyOptions& options = {}, const Client& client = {}) {
    auto& entries = detail::boost_entries(queue.get_device());
    Study study(client, key, {}, queue.get_device(), params, options);
    while (const auto config = study.ask()) {
        const detail::BoostCacheGuard guard(entries);
        detail::apply(*config, key, entries);
        try {
            const auto time_us = detail::time_checked(queue, workload);
            time_us ? study.tell(*time_us) : study.reject("wrong", "the caller's check failed");
        } catch (const boost::compute::opencl_error& error) {
            const bool built = error.error_code() != CL_BUILD_PROGRAM_FAILURE;
            study.reject(built ? "launch_failed" : "build_failed", error.what());
        }
    }
    auto winner = study.close();
    if (winner.source() != "default") detail::apply(winner, key, entries);
    return winner;
}

/// Tunes `tpb` and `vpt` of the sum of `n` values that `reduce` and `accumulate` use on every
/// device but a CPU.
template <class Number>
Answer tune_boost_reduce(boost::compute::command_queue& queue, std::size_t n,
                         const StudyOptions& options = {}, const Client& client = {}) {
    namespace compute = boost::compute;
    if (n == 0) throw std::invalid_argument("there is nothing to tune in a sum of 0 values");
    // Small whole numbers of either sign sum exactly in any order.
    std::vector<Number> values(n);
    std::minstd_rand random;
    std::int64_t sum = 0;
    for (auto& value : values) {
        const int whole = (random() % 2 == 0 ? 1 : -1) * static_cast<int>(1 + random() % 3);
        value = static_cast<Number>(whole);
        sum += whole;
    }
    const compute::buffer x(queue.get_context(), n * sizeof(Number), CL_MEM_COPY_HOST_PTR,
                            values.data());
    const compute::buffer result(queue.get_context(), sizeof(Number));
    const auto at = compute::make_buffer_iterator<Number>;

    BoostWorkload workload;
    workload.reset = [&] {
        const auto wrong = static_cast<Number>(sum + 1);
        queue.enqueue_write_buffer(result, 0, sizeof wrong, &wrong);
    };
    workload.run = [&] {
        compute::detail::reduce_on_gpu(at(x, 0), at(x, n), at(result, 0), compute::plus<Number>(),
                                       queue);
    };
    workload.check = [&] {
        Number got{};
        queue.enqueue_read_buffer(result, 0, sizeof got, &got);
        return got == static_cast<Number>(sum);
    };
    // Boost.Compute's defaults come first. Under 64 work-items its NVIDIA code reads out of bounds.
    const Params params{{"tpb", {128, 64, 256, 512, 1024}}, {"vpt", {8, 1, 2, 4, 16, 32, 64}}};
    const auto key = std::string("__boost_reduce_on_gpu_") + compute::type_name<Number>();
    return tune_boost(queue, key, params, workload, options, client);
}

}  // namespace v1
}  // namespace ktune
