#include "tuner/trial/timer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "tuner/base/median.hpp"

namespace ktune {
namespace {

/// The events that begin and end one sample.
struct EventSpan {
    Handle<cl_event> first;
    Handle<cl_event> last;

    [[nodiscard]] double elapsed_us() const {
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

/// NVIDIA reports its first-level caches only, so a GPU gets twice what any has at the last level.
std::size_t flush_size(const Context& context) {
    cl_ulong cache_bytes = 0;
    clGetDeviceInfo(context.id(), CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache_bytes, &cache_bytes,
                    nullptr);
    const auto& device = context.device();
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

    // Noise only adds time, so it takes a slow best sample to give up on a Config.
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

Timer::Timer(Context& context, Workspace& workspace, bool cold, StageListener entered)
    : context_(&context), workspace_(&workspace), entered_(std::move(entered)) {
    if (cold && !context.is_simulator()) {
        flush_bytes_ = flush_size(context);
        flush_ = context.allocate(flush_bytes_, "cache = 'cold'");
    }
    renewed_bytes_ = flush_bytes_;
    for (const auto& guarded : workspace.buffers()) {
        if (guarded.buffer().role == Role::inout) renewed_bytes_ += guarded.buffer().size_bytes();
    }
}

double Timer::run_once(const Launcher& launcher) const {
    EventSpan span;
    launcher.enqueue(context_->queue(), {}, &span.last, &span.first);
    context_->finish();
    return span.elapsed_us();
}

/// An event adds microseconds of its own to what it times, which a batch spreads out. Configs that
/// may win share one size of batch, so that they share what is left of that cost.
int Timer::batch_for(double guess_us) const {
    constexpr double batch_us = 400;
    constexpr double longest_batch_us = 4 * batch_us;
    if (renewed_bytes_ > 0) return 1;
    const double fastest_us = fastest_us_ > 0 ? std::min(fastest_us_, guess_us) : guess_us;
    const double runs =
        std::clamp(std::min(batch_us / fastest_us, longest_batch_us / guess_us), 1.0, 8.0);
    return std::bit_floor(static_cast<unsigned>(runs));
}

/// A rough figure, with the untimed work, which for a short run on a large buffer is most of it.
double Timer::sample_cost_us(double guess_us) const {
    constexpr double overhead_us = 20;
    const double bytes_per_us = context_->device().type == "cpu" ? 5e3 : 5e5;
    return batch_for(guess_us) * guess_us + overhead_us +
           static_cast<double>(renewed_bytes_) / bytes_per_us;
}

Timing Timer::take(const Launcher& launcher, double guess_us, const MoreSamples& more) {
    std::vector<double> samples_us;
    while (const int count = more(samples_us, guess_us)) {
        sample(launcher, guess_us, count, samples_us);
        // A guess that a disturbance has inflated gives too small a batch, and so unlike samples.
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

void Timer::sample(const Launcher& launcher, double guess_us, int count,
                   std::vector<double>& samples_us) {
    // Samples are enqueued together, so that the device does not wait for the host between them.
    constexpr double together_us = 20'000;
    const int batch = batch_for(guess_us);
    while (count > 0) {
        std::vector<EventSpan> spans(
            std::clamp<double>(together_us / sample_cost_us(guess_us), 1, count));
        entered_(Stage::running);
        for (auto& span : spans) {
            workspace_->restore(Role::inout);
            fill_memory(*context_, flush_.get(), flush_bytes_, samples_us.size() + 1, 4);
            for (int run = 1; run <= batch; ++run) {
                launcher.enqueue(context_->queue(), {}, run == batch ? &span.last : nullptr,
                                 run == 1 ? &span.first : nullptr);
            }
        }
        context_->finish();
        for (const auto& span : spans) samples_us.push_back(span.elapsed_us() / batch);
        count -= spans.size();
    }
}

Timing Timer::time(const Launcher& launcher, double guess_us, double best_us) {
    return take(launcher, guess_us, [&](const std::vector<double>& samples_us, double /*run_us*/) {
        return more_samples(samples_us, best_us);
    });
}

Timing Timer::time_for(const Launcher& launcher, double guess_us, double span_us) {
    return take(launcher, guess_us, [&](const std::vector<double>& samples_us, double run_us) {
        const double each_us = sample_cost_us(run_us);
        return samples_us.empty() ? static_cast<int>(std::clamp(span_us / each_us, 1.0, 1000.0))
                                  : 0;
    });
}

}  // namespace ktune
