#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/records/results.hpp"
#include "db/sqlite.hpp"

namespace ktune {

/// Of one kernel's name, or of all.
[[nodiscard]] std::vector<StoredSizeModel> stored_size_models(
    Sqlite& database, const std::optional<std::string>& kernel = {});

/// Replaces the earlier one. An empty `model` only removes that.
void store_size_model(Sqlite& database, const StoredSizeModel& stored);

}  // namespace ktune
