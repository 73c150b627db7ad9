#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>

namespace ktune::service {

/// One line an event. Under systemd the lines go to the journal alone, with their priority.
/// Otherwise they go to standard error and to a file, which becomes FILE.1 when it is full.
class Log {
public:
    Log(std::filesystem::path file, std::int64_t most_bytes);

    void info(std::string_view message) { write(6, message); }
    void warning(std::string_view message) { write(4, message); }

    /// Does not make the file again if it has gone.
    void last_warning(std::string_view message) { write(4, message, false); }

    void limit(std::int64_t most_bytes) { most_bytes_ = most_bytes; }

private:
    void write(int priority, std::string_view message, bool makes_file = true);

    std::filesystem::path file_;
    std::atomic<std::int64_t> most_bytes_;
    bool journal_;
    std::mutex mutex_;
};

}  // namespace ktune::service
