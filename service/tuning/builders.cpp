#include "service/tuning/builders.hpp"

#include <sched.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/base/hash.hpp"

namespace ktune::tuning {
namespace {

constexpr double builder_start_limit_s = 180;
constexpr std::int64_t most_builders = 14;

/// About what a context takes of a GPU's memory. The builders may take a quarter of it.
constexpr std::int64_t context_bytes = 600 << 20;

/// A builder's start costs a few builds, so a tuning with fewer programs starts none.
constexpr std::size_t least_programs = 6;

std::size_t builder_count(const WorkerSetup& setup, const Device& device) {
    if (setup.builders > 0) return setup.builders;
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    const std::int64_t cores = CPU_COUNT(&allowed);
    if (device.type == "cpu") return cores > 1 ? std::min(cores, most_builders) : 0;
    return std::min({cores - 1, most_builders, device.global_mem_size / 4 / context_bytes});
}

std::string key_of(const Program& program) {
    return content_hash(program.options + '\n' + program.source);
}

}  // namespace

Builders::Builders(const WorkerSetup& setup, const Device& device)
    : setup_(setup), device_(device), capacity_(builder_count(setup, device)) {}

Builders::~Builders() {
    for (auto& thread : threads_) thread.request_stop();
}

bool Builders::add(const std::vector<Program>& programs, double limit_s) {
    const std::scoped_lock lock(mutex_);
    const auto known = met_.size();
    for (const auto& program : programs) {
        auto key = key_of(program);
        if (met_.emplace(key, 0).second) queue_.push_back({std::move(key), program, limit_s});
    }
    while (met_.size() >= least_programs && threads_.size() < std::min(capacity_, queue_.size())) {
        ++alive_;
        ++loading_;
        threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
    changed_.notify_all();
    return met_.size() > known;
}

double Builders::claim(const std::vector<Program>& programs, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    double slowest_s = 0;
    for (const auto& program : programs) {
        const auto key = key_of(program);
        std::erase_if(queue_, [&](const Order& order) { return order.key == key; });
        if (!changed_.wait(lock, stop, [&] { return !building_.contains(key); })) throw Stopped{};
        if (const auto met = met_.find(key); met != met_.end()) {
            slowest_s = std::max(slowest_s, met->second);
        }
    }
    return slowest_s;
}

void Builders::wait_for_quiet(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto quiet = [&] {
        return loading_ == 0 && !starting_ && building_.empty() && (queue_.empty() || alive_ == 0);
    };
    if (!changed_.wait(lock, stop, quiet)) throw Stopped{};
}

void Builders::clear() {
    const std::scoped_lock lock(mutex_);
    queue_.clear();
    met_.clear();
}

void Builders::serve(const std::stop_token& stop) {
    std::optional<WorkerProcess> worker;
    const auto ask = [&](const Json& request, double limit_s = builder_start_limit_s) {
        try {
            if (worker) worker->call(request, limit_s, stop);
        } catch (...) {
            worker.reset();
        }
    };
    const auto start = [&] {
        try {
            if (!stop.stop_requested()) worker.emplace(setup_.program, setup_.cache);
        } catch (const Error&) {
            // The measuring worker's own start reports the cause.
        }
    };
    const Json opening{{"method", "open"}, {"device", device_}, {"twin", setup_.twin}};
    start();
    // Drivers load side by side, but contexts are made sooner one after another than all at once.
    ask({{"method", "devices"}});
    std::unique_lock lock(mutex_);
    --loading_;
    changed_.notify_all();
    if (!changed_.wait(lock, stop, [&] { return !starting_ && !queue_.empty(); })) return;
    starting_ = true;
    lock.unlock();
    ask(opening);
    lock.lock();
    starting_ = false;
    changed_.notify_all();
    while (worker && changed_.wait(lock, stop, [&] { return !queue_.empty(); })) {
        const auto order = std::move(queue_.front());
        queue_.pop_front();
        const auto place = building_.insert(order.key);
        lock.unlock();
        const Json program{{"source", order.program.source}, {"options", order.program.options}};
        const auto begun = Clock::now();
        ask({{"method", "build"}, {"programs", Json::array({program})}}, order.limit_s);
        const double took_s = seconds_since(begun);
        // One program that is too slow, or that crashes the compiler, must not cost a builder.
        if (!worker) {
            start();
            ask(opening);
        }
        lock.lock();
        if (const auto met = met_.find(order.key); met != met_.end()) met->second = took_s;
        building_.erase(place);
        changed_.notify_all();
    }
    --alive_;
    changed_.notify_all();
    lock.unlock();
}

}  // namespace ktune::tuning
