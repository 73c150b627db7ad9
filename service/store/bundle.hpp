#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/store/store.hpp"

namespace ktune::service {

struct Bundle {
    std::string text;
    std::map<std::string, std::size_t> answers;  ///< How many each kernel has.
};

/// A snapshot and its facts in one text, for these versions, each of which its name then means.
/// With `model` it holds the results of that model of device alone.
[[nodiscard]] Bundle make_bundle(Store& store, const std::vector<KernelPointer>& kernels,
                                 const std::optional<DeviceIdentity>& model);

}  // namespace ktune::service
