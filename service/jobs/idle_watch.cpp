#include "service/jobs/idle_watch.hpp"

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <thread>

namespace ktune::service {
namespace {

/// The kernel counts in hundredths of a second, so a shorter look says little.
constexpr double shortest_look_s = 0.25;

/// NVML averages over up to a second, which must have passed since the daemon's own last launch.
constexpr double shortest_gpu_look_s = 1.2;

struct CpuTicks {
    double busy = 0;
    double all = 0;
};

CpuTicks read_cpu_ticks() {
    std::ifstream file("/proc/stat");
    std::string label;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, irq = 0, soft_irq = 0;
    file >> label >> user >> nice >> system >> idle >> waiting >> irq >> soft_irq;
    const double busy = user + nice + system + irq + soft_irq;
    return {busy, busy + idle + waiting};
}

/// The busy share of the cores. One core is not counted: a machine is seldom quieter than that.
double cpu_load(const CpuTicks& before, const CpuTicks& after) {
    const double cores = std::max(std::thread::hardware_concurrency(), 1U);
    const double share = (after.busy - before.busy) / std::max(after.all - before.all, 1.0);
    return share - std::min(1 / cores, 0.5);
}

}  // namespace

bool sleep_unless_stopped(double time_s, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(time_s),
                                           [] { return false; });
    return !stop.stop_requested();
}

bool IdleWatch::is_idle(const Device& device, std::size_t twin, double time_s,
                        const std::stop_token& stop) const {
    const auto settings = context_.settings();
    if (settings->idle_load >= 1) return sleep_unless_stopped(time_s, stop);
    if (device.type == "cpu") {
        const auto before = read_cpu_ticks();
        return sleep_unless_stopped(std::max(time_s, shortest_look_s), stop) &&
               cpu_load(before, read_cpu_ticks()) <= settings->idle_load;
    }
    if (!sleep_unless_stopped(std::max(time_s, shortest_gpu_look_s), stop)) return false;
    if (const auto load = device_load(context_.worker_setup(twin), device, stop)) {
        return *load <= settings->idle_load;
    }
    return std::chrono::steady_clock::now() - last_lookup_.load() >=
           std::chrono::duration<double>(settings->quiet_s);
}

}  // namespace ktune::service
