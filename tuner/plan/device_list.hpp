#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/plan/json.hpp"

namespace ktune {

/// What the last scan found, and the devices known from before it.
struct DeviceList {
    std::vector<Device> present;
    std::vector<Device> stored;
    std::string failure;  ///< Why the scan failed, if it did.

    /// Throws Error (`no_devices`) when none is present.
    void require_any() const;

    /// The first GPU of that language, else its first device. With no language, OpenCL's go first.
    /// Throws Error (`no_devices`) if there is none.
    [[nodiscard]] std::size_t default_index(std::optional<Language> language = {}) const;

    [[nodiscard]] bool has(Language language) const;

    /// Throws InputError (`unknown_device`) unless there is such a row.
    [[nodiscard]] std::size_t checked_index(std::int64_t index) const;

    /// That device if it is present, or else the first of its model under another driver.
    [[nodiscard]] std::optional<std::size_t> index_of_model(const DeviceIdentity& identity) const;

    /// The limits of that device, or else of its model under another driver, or else null.
    [[nodiscard]] const Device* limits(const DeviceIdentity& identity) const;

    /// Of the present devices.
    [[nodiscard]] std::vector<DeviceIdentity> identities() const;
    [[nodiscard]] std::vector<std::string> boards() const;

    /// How many identical devices come before this one.
    [[nodiscard]] std::size_t twin(std::size_t index) const;

    /// The rows of `devices`.
    [[nodiscard]] Json rows() const;

    /// The refusal of a device that is not here, with those of that language that are.
    [[noreturn]] void refuse(const std::string& asked, std::optional<Language> language = {}) const;
};

}  // namespace ktune
