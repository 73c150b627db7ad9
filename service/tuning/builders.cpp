#include "service/tuning/builders.hpp"

#include <sched.h>
#include <chrono>
#include <utility>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/base/hash.hpp"

namespace ktune::tuning {
namespace {

constexpr double builder_start_limit_s = 180;
constexpr std::int64_t most_builders = 32;

/// About what a context takes of a GPU's memory. The builders may take a quarter of it.
constexpr std::int64_t context_bytes = 600 << 20;

/// A builder's start costs a few builds, so a tuning with fewer programs starts none.
constexpr std::size_t least_programs = 6;

/// Ending a build ends its builder, and a new one takes longer than this to start.
constexpr std::chrono::milliseconds last_builds_grace{150};

/// Builders start one after another, so all of them take about this long. A tuning that follows at
/// once would wait for that, but hardly misses one in four.
constexpr std::chrono::milliseconds grace_before_more{1500};
constexpr std::size_t builders_per_straggler = 4;

std::size_t builder_count(const WorkerSetup& setup, const Device& device) {
    if (setup.builders > 0) return setup.builders;
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    const std::int64_t cores = CPU_COUNT(&allowed);
    if (device.type == "cpu") return cores > 1 ? std::min(cores, most_builders) : 0;
    if (language_of(device.identity) == Language::cuda) return std::min(cores - 1, most_builders);
    return std::min({cores - 1, most_builders, device.global_mem_size / 4 / context_bytes});
}

std::string key_of(const Program& program) {
    return content_hash(Json(program.names).dump() + program.options + '\n' + program.source);
}

}  // namespace

Builders::Builders(const WorkerSetup& setup, const Device& device)
    : setup_(setup), device_(device), seats_(builder_count(setup, device)) {}

Builders::~Builders() {
    for (auto& seat : seats_) seat.thread.request_stop();
    const std::scoped_lock lock(mutex_);
    abandoned_.request_stop();
}

bool Builders::add(const Config& config, const std::vector<Program>& programs, double limit_s) {
    const std::scoped_lock lock(mutex_);
    const auto known = met_.size();
    auto& keys = waiting_.emplace_back(Waiting{.config = config}).keys;
    for (const auto& program : programs) {
        const auto& key = keys.emplace_back(key_of(program));
        if (met_.try_emplace(key).second) queue_.push_back({key, program, limit_s});
    }
    release_built();
    if (met_.size() >= least_programs) start_builders();
    changed_.notify_all();
    return met_.size() > known;
}

void Builders::start_builders() {
    for (auto& seat : seats_) {
        if (alive_ >= queue_.size() + building_.size()) return;
        if (std::exchange(seat.taken, true)) continue;
        ++alive_;
        ++loading_;
        seat.thread =
            std::jthread([this, &seat](const std::stop_token& stop) { serve(seat, stop); });
    }
}

/// Moves the Configs that wait for no program to `built_`.
void Builders::release_built() {
    waiting_.remove_if([&](const Waiting& waiting) {
        double slowest_s = 0;
        for (const auto& key : waiting.keys) {
            const auto took_s = met_.at(key);
            if (!took_s) return false;
            slowest_s = std::max(slowest_s, *took_s);
        }
        built_.push_back({waiting.config, slowest_s});
        return true;
    });
}

std::size_t Builders::unbuilt() {
    const std::scoped_lock lock(mutex_);
    return queue_.size() + building_.size();
}

std::vector<Built> Builders::collect(double wait_s, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (wait_s > 0) {
        constexpr double longest_wait_s = 3600;  // The clock cannot hold an endless one.
        const std::chrono::duration<double> wait(std::min(wait_s, longest_wait_s));
        changed_.wait_for(lock, stop, wait, [&] { return !built_.empty() || alive_ == 0; });
        if (stop.stop_requested()) throw Stopped{};
        if (built_.empty() && alive_ == 0 && !waiting_.empty()) {
            for (const auto& key : waiting_.front().keys) {
                std::erase_if(queue_, [&](const Order& order) { return order.key == key; });
                met_[key] = met_[key].value_or(0);
            }
            release_built();
        }
    }
    return std::exchange(built_, {});
}

void Builders::wait_for_quiet(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto quiet = [&] {
        return loading_ == 0 && !starting_ && building_.empty() && (queue_.empty() || alive_ == 0);
    };
    if (!changed_.wait(lock, stop, quiet)) throw Stopped{};
}

void Builders::abandon(bool more_follow, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    queue_.clear();
    waiting_.clear();
    built_.clear();
    met_.clear();
    const std::size_t stragglers = more_follow ? seats_.size() / builders_per_straggler : 0;
    changed_.wait_for(lock, stop, more_follow ? grace_before_more : last_builds_grace,
                      [&] { return building_.size() <= stragglers; });
    std::exchange(abandoned_, {}).request_stop();
}

void Builders::serve(Seat& seat, const std::stop_token& stop) {
    std::optional<WorkerProcess> worker;
    const auto call = [&](const Json& request, double limit_s, const std::stop_token& until) {
        try {
            if (worker) worker->call(request, limit_s, until);
        } catch (...) {
            worker.reset();
        }
    };
    const auto ask = [&](const Json& request) { call(request, builder_start_limit_s, stop); };
    const auto start = [&] {
        try {
            if (!stop.stop_requested()) worker.emplace(setup_.program, setup_.cache);
        } catch (const Error&) {
            // The measuring worker's own start reports the cause.
        }
    };
    const Json opening{
        {"method", "open"}, {"device", device_}, {"twin", setup_.twin}, {"builder", true}};
    start();
    // Drivers load side by side, but contexts are made sooner one after another than all at once.
    if (language_of(device_.identity) == Language::opencl)
        ask({{"method", "devices"}, {"opencl_only", true}});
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
        if (stop.stop_requested()) break;
        const auto order = std::move(queue_.front());
        queue_.pop_front();
        const auto place = building_.insert(order.key);
        const auto abandoned = abandoned_.get_token();
        lock.unlock();
        const Json program = order.program;
        const auto begun = Clock::now();
        call({{"method", "build"}, {"programs", Json::array({program})}}, order.limit_s, abandoned);
        const double took_s = seconds_since(begun);
        // A builder that was ended starts again when a later tuning has work for it.
        const bool ended = !worker && abandoned.stop_requested();
        // One program that is too slow, or that crashes the compiler, must not cost a builder.
        if (!worker && !ended) {
            start();
            ask(opening);
        }
        lock.lock();
        if (const auto met = met_.find(order.key); met != met_.end()) met->second = took_s;
        building_.erase(place);
        release_built();
        seat.taken = !ended;
        changed_.notify_all();
    }
    --alive_;
    changed_.notify_all();
    lock.unlock();
}

}  // namespace ktune::tuning
