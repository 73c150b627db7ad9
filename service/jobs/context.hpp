#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "service/home/log.hpp"
#include "service/home/settings.hpp"
#include "service/protocol/location.hpp"
#include "service/store/store.hpp"
#include "service/tuning/tuner.hpp"

namespace ktune::service {

/// What every part of the daemon works with.
class Context {
public:
    /// Reads the settings and opens the database.
    Context(Home place, std::filesystem::path worker_program);

    [[nodiscard]] std::shared_ptr<const Settings> settings() const { return settings_; }
    [[nodiscard]] WorkerSetup worker_setup(std::size_t twin = 0) const;

    /// Keeps the present settings, and says why in the log, if the file is bad.
    void reload_settings();

    const Home home;

private:
    void apply_limits();

    std::filesystem::path worker_program_;
    std::atomic<std::shared_ptr<const Settings>> settings_;

public:
    Log log;
    Store store;
};

}  // namespace ktune::service
