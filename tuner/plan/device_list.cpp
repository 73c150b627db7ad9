#include "tuner/plan/device_list.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

constexpr const char* no_opencl_device =
    "no OpenCL platform with a device was found; install a driver (pocl-opencl-icd runs on any "
    "CPU), or see `ktune doctor`";

}  // namespace

void DeviceList::require_any() const {
    if (!failure.empty()) throw Error("cannot list the OpenCL devices: " + failure, "no_devices");
    if (present.empty()) throw Error(no_opencl_device, "no_devices");
}

bool DeviceList::has(Language language) const {
    return std::ranges::any_of(
        present, [&](const Device& device) { return language_of(device.identity) == language; });
}

std::size_t DeviceList::default_index(std::optional<Language> language) const {
    if (language == Language::cuda && !has(*language) && failure.empty()) {
        throw Error(
            "the Spec is in CUDA, and no CUDA device was found; that takes NVIDIA's driver and "
            "NVRTC, and `ktune doctor` says which is missing",
            "no_devices");
    }
    require_any();
    if (!language) language = has(Language::opencl) ? Language::opencl : Language::cuda;
    if (!has(*language)) throw Error(no_opencl_device, "no_devices");
    const auto rank = [&](const Device& device) {
        return std::pair(language_of(device.identity) != language, device.type != "gpu");
    };
    return std::ranges::min_element(present, {}, rank) - present.begin();
}

std::size_t DeviceList::checked_index(std::int64_t index) const {
    if (index < 0 || index >= std::ssize(present)) refuse(std::to_string(index));
    return index;
}

std::optional<std::size_t> DeviceList::index_of_model(const DeviceIdentity& identity) const {
    std::optional<std::size_t> alike;
    for (std::size_t index = 0; index < present.size(); ++index) {
        if (present[index].identity == identity) return index;
        if (!alike && same_model(present[index].identity, identity)) alike = index;
    }
    return alike;
}

const Device* DeviceList::limits(const DeviceIdentity& identity) const {
    const Device* alike = nullptr;
    for (const auto* devices : {&present, &stored}) {
        for (const auto& device : *devices) {
            if (!same_model(device.identity, identity)) continue;
            if (device.identity == identity) return &device;
            if (alike == nullptr) alike = &device;
        }
    }
    return alike;
}

std::vector<DeviceIdentity> DeviceList::identities() const {
    std::vector<DeviceIdentity> identities;
    identities.reserve(present.size());
    for (const auto& device : present) identities.push_back(device.identity);
    return identities;
}

std::vector<std::string> DeviceList::boards() const {
    std::vector<std::string> boards;
    boards.reserve(present.size());
    for (const auto& device : present) boards.push_back(device.board);
    return boards;
}

std::size_t DeviceList::twin(std::size_t index) const {
    return std::count_if(present.begin(), present.begin() + index, [&](const Device& device) {
        return device.identity == present[index].identity;
    });
}

Json DeviceList::rows() const {
    auto rows = Json::array();
    for (std::size_t index = 0; index < present.size(); ++index) {
        rows.push_back(present[index]);
        rows.back()["index"] = index;
        rows.back()["default"] = index == default_index();
    }
    return rows;
}

void DeviceList::refuse(const std::string& asked, std::optional<Language> language) const {
    const auto default_row = default_index(language);
    std::string known;
    for (std::size_t index = 0; index < present.size(); ++index) {
        if (language && language_of(present[index].identity) != language) continue;
        known +=
            fmt::format("{}{} ({}{})", known.empty() ? "" : ", ", index,
                        present[index].identity.name, index == default_row ? "; the default" : "");
    }
    throw InputError(fmt::format("unknown device \"{:.100}\"; the devices are {}", asked, known),
                     "unknown_device");
}

}  // namespace ktune
