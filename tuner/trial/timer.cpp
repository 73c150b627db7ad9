#include "tuner/trial/timer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "tuner/base/median.hpp"

namespace ktune {
namespace {

/// How much to write to push a run's data out of the caches. NVIDIA reports its first-level caches
/// only, so the least for a GPU is twice the largest last-level cache that any GPU has.
std::size_t flush_size(const Backend& backend) {
    const auto cache_bytes = backend.memory_cache_bytes();
    const auto& device = backend.device();
    const std::int64_t least_bytes = device.type == "cpu" ? 32 << 20 : 256 << 20;
    const auto size_bytes = std::clamp<std::int64_t>(2 * cache_bytes, least_bytes, 512 << 20);
    return std::min({size_bytes, device.max_alloc_size, device.global_mem_size / 8}) / 4 * 4;
}

}  // namespace

int more_samples(std::vector<double> samples_us, double best_us) {
    constexpr double patience_us = 100'000;
    const int count = samples_us.size();
    if (count == 0) return 1;
    const double spent_us = std::accumulate(samples_us.begin(), samples_us.end(), 0.0);
    const double least_us = *std::ranges::min_element(samples_us);
    const double median_us = median(std::move(samples_us));

    // Noise only adds time, so a Config is given up only when even its fastest sample is slow.
    int wanted = 15;
    if (best_us > 0 && least_us > 3 * best_us && least_us > 1000) {
        wanted = 1;
    } else if (best_us > 0 && least_us > 1.25 * best_us) {
        wanted = 3;
    } else if (best_us > 0 && median_us > 1.1 * best_us) {
        wanted = 7;
    }
    const int next = count < 3 ? 3 : 2 * count + 1;
    if (count >= wanted || (count >= 3 && spent_us > patience_us)) return 0;
    return next - count;
}

Timer::Timer(Backend& backend, Workspace& workspace, bool cold, StageListener entered)
    : backend_(&backend), workspace_(&workspace), entered_(std::move(entered)) {
    if (cold && !backend.is_simulator()) {
        flush_bytes_ = flush_size(backend);
        flush_ = backend.allocate(flush_bytes_, "cache = 'cold'");
    }
    renewed_bytes_ = flush_bytes_;
    for (const auto& guarded : workspace.buffers()) {
        if (guarded.buffer().role == Role::inout) renewed_bytes_ += guarded.buffer().size_bytes();
    }
}

double Timer::run_once(Runnable& runnable) const {
    const auto run = runnable.enqueue_timed(1);
    backend_->finish();
    return run->elapsed_us();
}

/// How many runs make one sample. Timing adds microseconds of its own, which a batch spreads over
/// its runs. All Configs that may win get the same size of batch, so that none is favoured.
int Timer::batch_for(double guess_us) const {
    constexpr double batch_us = 400;
    constexpr double longest_batch_us = 4 * batch_us;
    if (renewed_bytes_ > 0) return 1;
    const double fastest_us = fastest_us_ > 0 ? std::min(fastest_us_, guess_us) : guess_us;
    const double runs = std::clamp<double>(
        std::min(batch_us / fastest_us, longest_batch_us / guess_us), 1, backend_->largest_batch());
    return std::bit_floor(static_cast<unsigned>(runs));
}

/// Roughly how long a sample takes. That includes restoring the buffers and flushing the caches,
/// which is most of it for a short run on a large buffer.
double Timer::sample_cost_us(double guess_us) const {
    constexpr double overhead_us = 20;
    const double bytes_per_us = backend_->device().type == "cpu" ? 5e3 : 5e5;
    return batch_for(guess_us) * guess_us + overhead_us +
           static_cast<double>(renewed_bytes_) / bytes_per_us;
}

Timing Timer::take(Runnable& runnable, double guess_us, const MoreSamples& more) {
    std::vector<double> samples_us;
    while (const int count = more(samples_us, guess_us)) {
        sample(runnable, guess_us, count, samples_us);
        // A guess that a disturbance has inflated gives too small a batch. Its samples cannot be
        // compared with other Configs', so they are taken again.
        const double median_us = median(samples_us);
        if (median_us < guess_us / 2 && batch_for(median_us) > batch_for(guess_us)) {
            samples_us.clear();
            guess_us = median_us;
        }
    }
    const Timing timing{median(samples_us), std::ssize(samples_us) * batch_for(guess_us)};
    fastest_us_ = fastest_us_ > 0 ? std::min(fastest_us_, timing.time_us) : timing.time_us;
    return timing;
}

void Timer::sample(Runnable& runnable, double guess_us, int count,
                   std::vector<double>& samples_us) {
    // Samples are enqueued together, so that the device does not wait for the host between them.
    constexpr double together_us = 20'000;
    const int batch = batch_for(guess_us);
    while (count > 0) {
        std::vector<std::unique_ptr<TimedRuns>> batches(
            std::clamp<double>(together_us / sample_cost_us(guess_us), 1, count));
        entered_(Stage::running);
        for (auto& runs : batches) {
            workspace_->restore(Role::inout);
            if (flush_) flush_->fill(flush_bytes_, samples_us.size() + 1, 4);
            runs = runnable.enqueue_timed(batch);
        }
        backend_->finish();
        for (const auto& runs : batches) samples_us.push_back(runs->elapsed_us() / batch);
        count -= batches.size();
    }
}

Timing Timer::time(Runnable& runnable, double guess_us, double best_us) {
    return take(runnable, guess_us, [&](const std::vector<double>& samples_us, double /*run_us*/) {
        return more_samples(samples_us, best_us);
    });
}

Timing Timer::time_samples(Runnable& runnable, double guess_us, int count) {
    return take(runnable, guess_us, [count](const std::vector<double>& samples_us, double) {
        return samples_us.empty() ? count : 0;
    });
}

Timing Timer::time_for(Runnable& runnable, double guess_us, double span_us) {
    return take(runnable, guess_us, [&](const std::vector<double>& samples_us, double run_us) {
        const double each_us = sample_cost_us(run_us);
        return samples_us.empty() ? static_cast<int>(std::clamp(span_us / each_us, 1.0, 1000.0))
                                  : 0;
    });
}

std::vector<LaunchShare> Timer::launch_shares(Runnable& runnable) {
    constexpr std::size_t most_listed = 16;
    constexpr std::size_t most_runs = 9;
    constexpr double enough_us = 100'000;
    const auto& launches = runnable.plan().launches;
    std::vector<std::vector<double>> samples_us(launches.size());
    double spent_us = 0;
    for (std::size_t run = 0; run < most_runs && spent_us < enough_us; ++run) {
        entered_(Stage::running);
        workspace_->restore(Role::inout);
        if (flush_) flush_->fill(flush_bytes_, run + 1, 4);
        const auto times_us = runnable.time_launches();
        for (std::size_t i = 0; i < launches.size(); ++i) samples_us[i].push_back(times_us[i]);
        spent_us += std::accumulate(times_us.begin(), times_us.end(), 0.0);
    }

    std::vector<LaunchShare> shares;
    double total_us = 0;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        auto entry = launches.size() > most_listed
                         ? std::ranges::find(shares, launches[i].kernel, &LaunchShare::kernel)
                         : shares.end();
        if (entry == shares.end()) entry = shares.insert(entry, {launches[i].kernel});
        const double time_us = median(samples_us[i]);
        entry->share += time_us;
        total_us += time_us;
    }
    if (total_us <= 0) return {};
    for (auto& entry : shares) entry.share /= total_us;
    return shares;
}

}  // namespace ktune
