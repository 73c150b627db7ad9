#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "clients/cli/local/worker.hpp"
#include "tuner/capture/captured.hpp"
#include "tuner/capture/macros.hpp"

namespace ktune::cli {

/// Asks the device of a captured launch about it, through a worker. Failures throw Error.
class Examiner {
public:
    /// `scratch` is a folder that it may write to.
    explicit Examiner(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

    /// The launch's source as that device's compiler sees it.
    [[nodiscard]] const std::string& preprocessed(const capture::Captured& captured);

    /// Runs the Spec's default Config, which must give the recorded output.
    void replay(const capture::Captured& captured, const std::filesystem::path& spec);

private:
    /// A worker's reply. A worker that may be damaged is replaced.
    Json call(const Json& identity, const Json& request);
    void open(const Json& identity);

    std::filesystem::path scratch_;
    std::optional<Worker> worker_;
    Device device_;  ///< The one that `worker_` has open.
    std::map<std::tuple<std::string, std::vector<std::string>>, capture::DeviceMacros> macros_;
    std::map<std::string, std::string> code_;
};

}  // namespace ktune::cli
