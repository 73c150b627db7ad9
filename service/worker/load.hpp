#pragma once

#include <optional>
#include <string>

namespace ktune::worker {

/// The share of the last moments in which a kernel ran on that NVIDIA card, from 0 to 1. It is read
/// through NVML, which comes with the driver and so is loaded at run time.
[[nodiscard]] std::optional<double> nvidia_load(const std::string& pci_address);

}  // namespace ktune::worker
