#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ktune::service {

/// The settings file. service/systemd/ktuned.toml explains each key, and a test holds its defaults
/// to these.
struct Settings {
    bool tune_on_miss = true;
    std::int64_t background_trials = 100;
    double background_duty = 0.5;
    double background_memory = 0.25;
    double max_miss_mb = 1024;
    double idle_load = 0.25;
    double quiet_s = 5;

    std::int64_t builders = 0;
    double build_timeout_s = 180;
    double worker_idle_s = 10;
    double rescan_s = 600;

    double max_cache_mb = 1024;
    double max_log_mb = 4;
    double max_database_mb = 0;
    double max_upload_mb = 8192;
    std::int64_t max_connections = 4096;
    std::int64_t max_queued_jobs = 4096;
    std::int64_t max_background_jobs = 64;
    std::int64_t max_studies = 256;

    std::string python = "python3";
    std::string trusted_group = "ktune";
    std::vector<std::filesystem::path> imports;

    friend bool operator==(const Settings&, const Settings&) = default;
};

[[nodiscard]] inline std::int64_t megabytes(double count) {
    return static_cast<std::int64_t>(count * (1 << 20));
}

/// The defaults if there is no such file. Throws InputError with the line and the likely fix.
[[nodiscard]] Settings read_settings(const std::filesystem::path& path);

}  // namespace ktune::service
