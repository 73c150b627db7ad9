#pragma once

#include <memory>
#include <optional>

#include <functional>
#include "service/answers/knowledge.hpp"

namespace ktune::service {

/// What a request is about: its `kernel` or `spec`, its `device` and its `problem`.
struct Target {
    KernelPointer kernel;
    std::shared_ptr<const DeviceList> devices;
    DeviceIdentity identity;
    std::optional<std::size_t> index;  ///< Where the device, with this very driver, is present.
    Problem problem;

    [[nodiscard]] const Device* limits() const { return devices->limits(identity); }
    [[nodiscard]] Domain domain() const { return kernel->domain(problem, limits()); }
    [[nodiscard]] Config default_config(const Checkpoint& checkpoint = no_hurry) const {
        return kernel->default_config(problem, limits(), checkpoint);
    }
    [[nodiscard]] ResultKey key() const;
    [[nodiscard]] Answer answer(const Knowledge& known,
                                const Checkpoint& checkpoint = no_hurry) const;

    /// The Answer's Config with `changes`. Throws InputError if that is outside the Space.
    [[nodiscard]] Config amended(const Answer& answer, const Config& changes) const;

    /// The `build` of a `get`: what a build of the user's own needs for a Config. It takes a Spec.
    [[nodiscard]] Json build(const Config& config) const;

    /// The Spec's `[metrics]` for a Config. Empty where there is no Spec, or they cannot be had.
    [[nodiscard]] Json metrics(const Config& config) const;
};

/// Visits each Problem at which a kernel's Answer is pinned or was measured there, in no order.
void each_exact_answer(const Knowledge& known, const KernelPointer& kernel,
                       const std::function<void(const Target&, const Answer&)>& visit);

/// The same for the bare name of `named`, whose version may differ from one Target to the next.
void each_answer_of_name(const Knowledge& known, const KernelPointer& named,
                         const std::function<void(const Target&, const Answer&)>& visit);

void aim_at_identity(Target& target, DeviceIdentity identity);

/// The Target on a device that is named by its identity.
[[nodiscard]] Target make_target(const Knowledge& known, KernelPointer kernel,
                                 DeviceIdentity identity, Problem problem);

}  // namespace ktune::service
