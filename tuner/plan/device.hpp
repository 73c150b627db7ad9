#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/language.hpp"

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

/// A CUDA device has the platform "CUDA". NVIDIA's OpenCL calls itself "NVIDIA CUDA".
[[nodiscard]] inline Language language_of(const DeviceIdentity& identity) {
    return identity.platform == "CUDA" ? Language::cuda : Language::opencl;
}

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
    /// The card, where the driver tells it apart from the name. ROCm's name is an instruction set.
    std::string board;
    /// CL_DEVICE_NAME as the driver gives it, if that has padding. Other tools compare it whole.
    std::string padded_name;
    /// The longest side of an image of one or two dimensions, and of three. 0 where there are no
    /// images, and INT32_MAX where the limit is not known.
    std::array<std::int64_t, 2> max_image_sides{INT32_MAX, INT32_MAX};
    /// `00000000:3b:00.0`, where the driver tells. The rows of one card have the same.
    std::string pci_address;

    friend bool operator==(const Device&, const Device&) = default;
};

/// An OpenCL device's `make`: one spelling for each vendor. PoCL gives the CPU's, such as
/// `AuthenticAMD`.
[[nodiscard]] inline std::string make_of(const DeviceIdentity& identity) {
    auto vendor = identity.vendor;
    for (auto& letter : vendor) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    if (vendor.starts_with("advanced micro")) return "amd";
    // Specs take 'nvidia' to mean its compiler and its order of groups, which Rusticl and PoCL
    // lack.
    if (vendor.find("nvidia") != std::string::npos) {
        return identity.platform == "NVIDIA CUDA" ? "nvidia" : "nvidia-other";
    }
    for (const auto* make : {"amd", "intel", "apple", "qualcomm"}) {
        if (vendor.find(make) != std::string::npos) return make;
    }
    return vendor.substr(0, vendor.find_first_of(" ,("));
}

/// Mesa ends a name with a list, as in `AMD Radeon RX 6600 (radeonsi, navi23, LLVM 19.1.7,
/// DRM 3.61, 6.12.9-amd64)`. This keeps those of its parts that describe the chip, in lower case.
[[nodiscard]] inline std::string without_mesa_versions(const std::string& name) {
    const auto open = name.rfind('(');
    if (open == std::string::npos || !name.ends_with(')')) return name;
    auto kept = name.substr(0, open + 1);
    for (auto start = open + 1; start < name.size();) {
        const auto end = std::min(name.find(", ", start), name.size() - 1);
        const auto part = std::string_view(name).substr(start, end - start);
        start = end + 2;
        const bool is_version = part.find('.') != std::string_view::npos;
        if (is_version || part == "radeonsi" || part == "ACO") continue;
        if (!kept.ends_with('(')) kept += ", ";
        for (const unsigned char letter : part) kept += static_cast<char>(std::tolower(letter));
    }
    return kept + ')';
}

/// The identity without what an upgrade of the driver changes: its version, and the parts of names
/// that are known to follow it. `_model` in clients/python/ktuned/_devices.py is the same rule.
[[nodiscard]] inline DeviceIdentity model_of(DeviceIdentity identity) {
    auto& name = identity.name;
    const auto rename = [&](std::string_view old_start, std::string_view start) {
        if (name.starts_with(old_start)) name.replace(0, old_start.size(), start);
    };
    if (identity.platform == "Portable Computing Language") {
        rename("pthread-", "cpu-");
        rename("basic-", "cpu-minimal-");
    } else if (identity.platform == "NVIDIA CUDA" || identity.platform == "CUDA") {
        rename("NVIDIA ", "");
    } else if (identity.platform == "rusticl" || identity.platform == "Clover") {
        name = without_mesa_versions(name);
        if (identity.vendor == "Mesa/X.org") identity.vendor = "Mesa";
    }
    identity.driver.clear();
    return identity;
}

/// Whether two identities are of one model of device, under whatever driver. Two of one model that
/// are not equal count as under different drivers, even where only the names differ.
[[nodiscard]] inline bool same_model(const DeviceIdentity& a, const DeviceIdentity& b) {
    if (a.compute_units != b.compute_units || a.platform != b.platform) return false;
    return (a.name == b.name && a.vendor == b.vendor) || model_of(a) == model_of(b);
}

}  // namespace ktune
