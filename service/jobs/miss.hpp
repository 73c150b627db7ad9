#pragma once

#include <optional>
#include <string>

#include "service/answers/target.hpp"
#include "service/home/settings.hpp"
#include "service/jobs/job.hpp"

/// Which misses start a Job.
namespace ktune::service {

/// Only a built-in or a registered Spec, on a device that is here, and never the user's own data.
[[nodiscard]] bool may_tune_on_miss(const Target& target);

/// Misses in one bucket share a Job. Each `stale` Problem is a bucket of its own.
[[nodiscard]] std::string miss_bucket(const Target& target, const Answer& answer);

/// Nothing for a Problem that is too large to tune unasked.
[[nodiscard]] std::optional<JobOrder> miss_order(const Target& target, const Settings& settings);

/// An order with the defaults. Throws InputError unless the Target's device is present.
[[nodiscard]] JobOrder plain_order(const Target& target);

}  // namespace ktune::service
