#pragma once

#include "service/answers/answers.hpp"

namespace ktune::service {

/// The version that a bare name means on a device and at a Problem, which need not be canonical.
/// `named` is the Catalog's version of that name, and the user's own one is meant everywhere.
/// Among imported versions only this device's results decide, so that no import for another device
/// changes the choice.
[[nodiscard]] KernelPointer version_meant(const Answers& answers, const Catalog& catalog,
                                          const KernelPointer& named,
                                          const DeviceIdentity& identity, const Problem& problem);

/// Whether a version has results on that model of device.
[[nodiscard]] bool has_results_on(const Answers& answers, const KnownKernel& version,
                                  const DeviceIdentity& identity);

}  // namespace ktune::service
