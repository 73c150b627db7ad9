#pragma once

#include <optional>
#include <string>

#include "clients/cli/parsing/command.hpp"
#include "service/worker/client/worker_process.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune::cli {

/// A `ktune-worker` of the command's own, so it reads and writes the user's files as the user.
/// What its kernels print goes to standard error.
class Worker {
public:
    /// `run_limit_s` is the longest that one run of a Plan may take.
    explicit Worker(double run_limit_s = 60, bool shows_output = true);

    /// The result of a request. Passes on the worker's InputError or Error, and throws Error when
    /// it dies or passes the limit.
    Json call(const Json& request);

    /// The device that `--device` means.
    [[nodiscard]] Device choose_device(const Arguments& arguments, Language language);

    /// Opens the device that `--device` means.
    Device open(const Arguments& arguments, Language language);
    void open(const Device& device);

    /// How many identical devices come before the chosen one.
    [[nodiscard]] std::size_t twin() const { return twin_; }

private:
    WorkerProcess process_;
    double run_limit_s_;
    bool is_cpu_ = false;
    std::size_t twin_ = 0;
};

/// The Spec that a KERNEL word stands for with no daemon: a file or a built-in.
[[nodiscard]] std::optional<Spec> local_spec(const std::string& kernel);

/// The same, or else the Spec that the user's daemon has under that name.
[[nodiscard]] Spec find_spec(const std::string& kernel);

}  // namespace ktune::cli
