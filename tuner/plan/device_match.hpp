#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/base/word.hpp"
#include "tuner/plan/device.hpp"

/// Which device a user means. It is all in this header, since libktune shares it.
namespace ktune {

/// A short number is a row of `ktune devices`. A longer one, such as 4090, is a part of a name.
inline std::optional<std::int64_t> device_row_in(const std::string& text) {
    return text.size() <= 2 ? read_number<std::int64_t>(text) : std::nullopt;
}

/// The first device of that language whose name is `text`, or else contains it in any letter case,
/// or else null. Throws InputError where that leaves several models.
inline const DeviceIdentity* match_device_name(std::span<const DeviceIdentity> devices,
                                               const std::string& text, Language language) {
    for (const auto& device : devices) {
        if (device.name == text && language_of(device) == language) return &device;
    }
    const DeviceIdentity* first = nullptr;
    for (const auto& device : devices) {
        if (language_of(device) != language) continue;
        if (strcasestr(device.name.c_str(), text.c_str()) == nullptr) continue;
        if (first == nullptr) first = &device;
        if (same_model(*first, device)) continue;
        throw InputError('"' + text + "\" fits both \"" + first->name + "\" and \"" + device.name +
                             "\"; give more of the name",
                         "unknown_device");
    }
    return first;
}

/// The row of the present device whose board `text` names, by the same rule.
inline std::optional<std::int64_t> match_board(std::span<const DeviceIdentity> present,
                                               std::span<const std::string> boards,
                                               const std::string& text) {
    std::vector<DeviceIdentity> renamed(present.begin(), present.begin() + boards.size());
    for (std::size_t row = 0; row < boards.size(); ++row) renamed[row].name = boards[row];
    const auto* found = match_device_name(renamed, text, Language::opencl);
    return found == nullptr ? std::nullopt : std::optional<std::int64_t>(found - renamed.data());
}

/// A device that is here, or one that only stored results know, or neither.
struct DeviceMatch {
    std::optional<std::int64_t> row;  ///< It may lie past the last device.
    const DeviceIdentity* absent = nullptr;
};

/// The device that `text` names: a label among `stored`, a row, or a name. `stored` are the devices
/// that a kernel has results on. With `stored_first`, as for a Study, their names go first.
/// `boards` are those of `present`, and count only where no name fits. Names are matched among the
/// devices of the Spec's `language`; with none, among OpenCL's and then CUDA's.
inline DeviceMatch match_device(const std::string& text, std::span<const DeviceIdentity> present,
                                std::span<const DeviceIdentity> stored = {},
                                bool stored_first = false, std::span<const std::string> boards = {},
                                std::optional<Language> language = {}) {
    const auto label = std::ranges::find(stored, DeviceIdentity{.name = text});
    if (label != stored.end()) return {.absent = &*label};
    if (const auto row = device_row_in(text)) return {row};
    if (!language) {
        const auto usual =
            match_device(text, present, stored, stored_first, boards, Language::opencl);
        if (usual.row || usual.absent != nullptr) return usual;
        language = Language::cuda;
    }
    if (!stored_first || match_device_name(stored, text, *language) == nullptr) {
        if (const auto* here = match_device_name(present, text, *language))
            return {here - present.data()};
    }
    const auto* known = match_device_name(stored, text, *language);
    if (known == nullptr)
        return {language == Language::cuda ? std::nullopt : match_board(present, boards, text)};
    for (const auto& here : present) {
        if (same_model(here, *known)) return {&here - present.data()};
    }
    return {.absent = known};
}

/// A program cannot know which NVRTC the daemon has, so it gives a CUDA device with no driver. That
/// means the present one of its model.
inline DeviceIdentity with_present_driver(const DeviceIdentity& asked,
                                          std::span<const DeviceIdentity> present) {
    if (language_of(asked) != Language::cuda || !asked.driver.empty()) return asked;
    for (const auto& here : present) {
        if (same_model(here, asked)) return here;
    }
    return asked;
}

}  // namespace ktune
