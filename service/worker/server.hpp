#pragma once

#include <filesystem>

namespace ktune::worker {

/// Answers the requests of messages.hpp until standard input ends, then ends the process.
[[noreturn]] void serve(const std::filesystem::path& cache);

}  // namespace ktune::worker
