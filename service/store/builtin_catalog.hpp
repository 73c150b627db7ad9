#pragma once

#include "service/answers/catalog.hpp"

namespace ktune::service {

/// Today's built-ins, and those of each release. Released clients ask for theirs by id, and results
/// are stored under their hashes.
[[nodiscard]] Catalog builtin_catalog();

}  // namespace ktune::service
