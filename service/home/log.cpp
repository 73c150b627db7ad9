#include "service/home/log.hpp"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <utility>

namespace ktune::service {
namespace {

constexpr std::size_t longest_log_message = 1000;

bool writes_to_journal() {
    const char* stream = std::getenv("JOURNAL_STREAM");
    struct stat status {};
    return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
           stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

}  // namespace

Log::Log(std::filesystem::path file, std::int64_t most_bytes)
    : file_(std::move(file)), most_bytes_(most_bytes), journal_(writes_to_journal()) {}

void Log::write(int priority, std::string_view message, bool makes_file) {
    std::string text(message.substr(0, longest_log_message));
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' '; }, ' ');
    const std::scoped_lock lock(mutex_);
    if (journal_) {
        std::cerr << fmt::format("<{}>{}\n", priority, text);
        return;
    }
    const auto line = fmt::format("{:%F %T} {}{}\n", fmt::localtime(std::time(nullptr)),
                                  priority < 6 ? "warning: " : "", text);
    std::cerr << line;
    // A log that cannot be written is no reason to stop serving.
    std::error_code error;
    const auto size_bytes = file_size(file_, error);
    if (error && !makes_file) return;
    if (!error && std::cmp_greater(size_bytes + line.size(), most_bytes_.load())) {
        rename(file_, file_.string() + ".1", error);
    }
    std::ofstream(file_, std::ios::app) << line;
}

}  // namespace ktune::service
