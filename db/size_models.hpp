#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/sqlite.hpp"
#include "tuner/plan/device.hpp"

namespace ktune {

/// A SizeModel, as text, for the Problems of one kernel and device that have the same choices.
struct StoredSizeModel {
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    std::string choices;
    std::string results;  ///< A hash of what it was learned from.
    std::string model;
};

/// Of one kernel's name, or of all.
[[nodiscard]] std::vector<StoredSizeModel> stored_size_models(
    Sqlite& database, const std::optional<std::string>& kernel = {});

/// Replaces the earlier one. An empty `model` only removes that.
void store_size_model(Sqlite& database, const StoredSizeModel& stored);

}  // namespace ktune
