#pragma once

#include <optional>
#include <string>

#include "service/answers/target.hpp"
#include "service/jobs/context.hpp"
#include "service/store/store.hpp"
#include "tuner/sizes/learning.hpp"

namespace ktune::service {

/// Learns from the Trials at the Problems that have the Target's kernel, device and choices, and
/// stores the model if they are enough. Nothing if no such Problem has a winner that serves other
/// sizes.
[[nodiscard]] std::optional<SizeLearning> learn_sizes(Store& store, const Target& target);

/// Brings the models of a kernel's name, or of all kernels, up to date with the stored results. A
/// failure is only logged, since an old model never leads to an Answer that may not be served.
void refresh_size_models(Context& context, const std::optional<std::string>& kernel = {});

}  // namespace ktune::service
