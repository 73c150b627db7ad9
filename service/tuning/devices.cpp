#include <nlohmann/json.hpp>

#include "service/tuning/machine.hpp"
#include "service/tuning/tuner.hpp"
#include "service/worker/client/worker_process.hpp"

namespace ktune {
namespace {

/// A driver that has to wake several cards takes some seconds.
constexpr double listing_limit_s = 60;

}  // namespace

std::vector<Device> list_devices(const WorkerSetup& setup, const std::stop_token& stop) {
    try {
        std::vector<Device> devices = WorkerProcess(setup.program, setup.cache)
                                          .call({{"method", "devices"}}, listing_limit_s, stop);
        // PoCL shows no device unless it can write its cache.
        if (devices.empty()) tuning::require_sound_machine(setup.cache, "");
        return devices;
    } catch (const Stopped&) {
        throw Error("the daemon is stopping", "cancelled");
    }
}

std::optional<double> device_load(const WorkerSetup& setup, const Device& device,
                                  const std::stop_token& stop) {
    try {
        const auto load = WorkerProcess(setup.program, setup.cache, {.low_priority = true})
                              .call({{"method", "load"}, {"device", device}, {"twin", setup.twin}},
                                    listing_limit_s, stop);
        if (load.is_number()) return load.get<double>();
    } catch (const Stopped&) {
        // The caller sees the stop too.
    }
    return std::nullopt;
}

}  // namespace ktune
