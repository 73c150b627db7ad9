#include "tuner/cuda/backend.hpp"

#include <fmt/core.h>
#include <vector>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "tuner/cuda/devices.hpp"
#include "tuner/trial/kernel_comparer.hpp"

namespace ktune {

/// The embedded files of this folder, by name.
std::map<std::string, std::string> cuda_texts();

namespace {

constexpr unsigned non_blocking_stream = 1;
constexpr int capture_this_thread = 1;

constexpr const char* hold_source = R"(
extern "C" __global__ void ktune_hold(long long ticks) {
    for (const long long start = clock64(); clock64() - start < ticks;) {}
}
)";

/// About what the host takes to enqueue two events, and each command between them.
constexpr double least_hold_us = 25;
constexpr double hold_for_command_us = 5;
constexpr double longest_hold_us = 2000;

CudaHandle open_stream(int card) {
    const auto& driver = cuda_driver();
    require_cuda(driver.set_context(primary_context(card)), "opening the device");
    return create_cuda("making a stream", driver.destroy_stream, driver.create_stream,
                       non_blocking_stream);
}

CudaHandle make_event() {
    const auto& driver = cuda_driver();
    return create_cuda("making an event", driver.destroy_event, driver.create_event, 0U);
}

struct CudaSpan final : TimedRuns {
    CudaHandle start = make_event();
    CudaHandle end = make_event();

    [[nodiscard]] double elapsed_us() const override {
        constexpr double least_us = 0.001;
        float time_ms = 0;
        require_cuda(cuda_driver().elapsed_ms(&time_ms, start.get(), end.get()),
                     "running on the device");
        return std::max(1000.0 * time_ms, least_us);
    }
};

class CudaRunnable final : public Runnable {
public:
    CudaRunnable(CudaBackend& backend, Plan plan)
        : backend_(&backend), launcher_(std::move(plan), backend.modules()) {}

    [[nodiscard]] const Plan& plan() const override { return launcher_.plan(); }
    [[nodiscard]] Resources resources() const override { return launcher_.resources(); }

    void bind(std::size_t buffer, DeviceMemory& memory) override {
        if (launcher_.buffer(buffer) != address_of(memory)) graphs_.clear();
        launcher_.set_buffer(buffer, address_of(memory));
    }

    void enqueue() override {
        launcher_.copy_symbols(backend_->stream());
        launcher_.enqueue(backend_->stream());
    }

    /// Launched one by one, short kernels would be timed at the pace of the host.
    [[nodiscard]] std::unique_ptr<TimedRuns> enqueue_timed(int runs) override {
        auto* stream = backend_->stream();
        launcher_.copy_symbols(stream);
        if (runs == 1) return timed(plan().launches.size(), [&] { launcher_.enqueue(stream); });
        auto* graph = graph_of(runs);
        return timed(1, [&] {
            require_cuda(driver_.launch_instance(graph, stream), "running on the device");
        });
    }

    [[nodiscard]] std::vector<double> time_launches() override {
        auto* stream = backend_->stream();
        launcher_.copy_symbols(stream);
        launcher_.enqueue_clears(stream);
        std::vector<double> times_us(plan().launches.size());
        for (std::size_t launch = 0; launch < times_us.size(); ++launch) {
            const auto span = timed(1, [&] { launcher_.enqueue_launch(launch, stream); });
            backend_->finish();
            times_us[launch] = span->elapsed_us();
        }
        return times_us;
    }

private:
    /// Puts events around the `commands` that `enqueue` gives to the stream.
    template <class Enqueue>
    [[nodiscard]] std::unique_ptr<TimedRuns> timed(std::size_t commands, const Enqueue& enqueue) {
        auto span = std::make_unique<CudaSpan>();
        backend_->hold(std::min(least_hold_us + hold_for_command_us * static_cast<double>(commands),
                                longest_hold_us));
        require_cuda(driver_.record_event(span->start.get(), backend_->stream()),
                     "running on the device");
        enqueue();
        require_cuda(driver_.record_event(span->end.get(), backend_->stream()),
                     "running on the device");
        return span;
    }

    [[nodiscard]] CudaHandle capture(int runs) const {
        auto* stream = backend_->stream();
        require_cuda(driver_.begin_capture(stream, capture_this_thread), "making a graph");
        const auto end = [&](void** graph) { return driver_.end_capture(stream, graph); };
        try {
            for (int run = 0; run < runs; ++run) launcher_.enqueue(stream);
        } catch (const Error&) {
            void* graph = nullptr;
            if (end(&graph) == 0) driver_.destroy_graph(graph);
            throw;
        }
        return create_cuda("making a graph", driver_.destroy_graph, end);
    }

    [[nodiscard]] void* graph_of(int runs) {
        if (const auto known = graphs_.find(runs); known != graphs_.end())
            return known->second.get();
        const auto graph = capture(runs);
        auto instance = create_cuda("making a graph", driver_.destroy_instance, driver_.instantiate,
                                    graph.get(), 0ULL);
        require_cuda(driver_.upload_instance(instance.get(), backend_->stream()), "making a graph");
        return graphs_.emplace(runs, std::move(instance)).first->second.get();
    }

    const CudaDriver& driver_ = cuda_driver();
    CudaBackend* backend_;
    CudaLauncher launcher_;
    std::map<int, CudaHandle> graphs_;  ///< By their number of runs.
};

class CudaComparer final : public KernelComparer {
public:
    explicit CudaComparer(CudaBackend& backend) : KernelComparer(backend), backend_(&backend) {}

private:
    void launch(const Type& lane, Call call) override {
        const auto name = "ktune_compare_" + to_text(lane);
        auto& module = modules_[name];
        if (!module) {
            module = backend_->modules().load(
                {.source = fmt::format("{}#define compare {}\n{}",
                                       cuda_texts().at("opencl_words.cuh"), name, source_for(lane)),
                 .names = {name}});
        }
        void* got = address_of(*call.got);
        void* want = address_of(*call.want);
        void* found = address_of(*call.found);
        unsigned run = 1;
        std::array<void*, 11> arguments{&got,       &want,       &call.start,  &call.count,
                                        &run,       &call.flags, &call.poison, &call.hole,
                                        &call.atol, &call.rtol,  &found};
        const unsigned groups = 8 * backend_->device().identity.compute_units;
        require_cuda(cuda_driver().launch(module->function(name), groups, 1, 1, 256, 1, 1, 0,
                                          backend_->stream(), arguments.data(), nullptr),
                     "comparing buffers");
    }

    CudaBackend* backend_;
    std::map<std::string, std::shared_ptr<const CudaModule>> modules_;
};

}  // namespace

CudaBackend::CudaBackend(int card, const ProgramCache& cache)
    : card_(card),
      device_(describe_cuda_device(card)),
      modules_(CudaCompiler(device_, cache)),
      stream_(open_stream(card)),
      holder_(modules_.load({.source = hold_source, .names = {"ktune_hold"}})),
      hold_kernel_(holder_->function("ktune_hold")) {}

void CudaBackend::hold(double time_us) {
    constexpr double ticks_per_us = 2000;
    auto ticks = static_cast<long long>(time_us * ticks_per_us);
    void* argument = &ticks;
    require_cuda(
        cuda_driver().launch(hold_kernel_, 1, 1, 1, 1, 1, 1, 0, stream(), &argument, nullptr),
        "running on the device");
}

std::int64_t CudaBackend::memory_cache_bytes() const {
    return cuda_cache_bytes(card_);
}

std::unique_ptr<Runnable> CudaBackend::load(Plan plan) {
    return std::make_unique<CudaRunnable>(*this, std::move(plan));
}

std::unique_ptr<DeviceComparer> CudaBackend::make_comparer() {
    return std::make_unique<CudaComparer>(*this);
}

void CudaBackend::finish() {
    require_cuda(cuda_driver().finish_stream(stream()), "running on the device");
}

// After a kernel has faulted, every call in the context gives that error again.
bool CudaBackend::works() {
    return cuda_driver().finish_stream(stream()) == 0;
}

}  // namespace ktune
