#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace ktune {

/// What results are keyed by: the driver's own strings, trimmed. Identical cards are equal. A
/// Study's or an import's label is an identity with a name alone.
struct DeviceIdentity {
    std::string platform;  ///< CL_PLATFORM_NAME
    std::string vendor;    ///< CL_DEVICE_VENDOR
    std::string name;      ///< CL_DEVICE_NAME
    std::int64_t compute_units = 0;
    std::string driver;  ///< CL_DRIVER_VERSION

    friend auto operator<=>(const DeviceIdentity&, const DeviceIdentity&) = default;
};

/// A device with its limits, which is all that a Space or a Plan needs of it.
struct Device {
    DeviceIdentity identity;
    std::string type;  ///< "gpu", "cpu" or "accelerator"
    std::string make;  ///< `device.vendor` in expressions: "nvidia", "amd", "intel", ..
    std::int64_t max_work_group_size = 0;
    std::array<std::int64_t, 3> max_work_item_sizes{};
    std::int64_t local_mem_size = 0;
    std::int64_t global_mem_size = 0;
    std::int64_t max_alloc_size = 0;
    bool fp64 = false;
    std::vector<std::string> extensions;

    friend bool operator==(const Device&, const Device&) = default;
};

/// Whether two identities differ in the driver's version at most.
[[nodiscard]] inline bool same_model(const DeviceIdentity& a, const DeviceIdentity& b) {
    return a.name == b.name && a.compute_units == b.compute_units && a.vendor == b.vendor &&
           a.platform == b.platform;
}

}  // namespace ktune
