#pragma once

#include <filesystem>
#include <optional>

#include "service/worker/devices.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/trial/checker.hpp"

namespace ktune::worker {

/// The methods of messages.hpp, and what they keep between requests.
class Methods {
public:
    Methods(std::filesystem::path cache, StageListener entered);

    /// The result of a request. Throws Error.
    [[nodiscard]] Json call(const Json& request);

private:
    [[nodiscard]] Backend& backend();
    [[nodiscard]] Checker& checker();
    void build(const Json& request);
    [[nodiscard]] Json prepare(const Json& request);
    [[nodiscard]] Json prepared();
    [[nodiscard]] Json measure(const Config& config);
    [[nodiscard]] Json run(const Json& request);

    std::filesystem::path cache_;
    StageListener entered_;
    OpenDevice device_;
    std::optional<Checker> checker_;
    HostFunction plain_ = nullptr;  ///< The plain loop of the built-in that is prepared.
    bool host_clock_ = false;
};

}  // namespace ktune::worker
