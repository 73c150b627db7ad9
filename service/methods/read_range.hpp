#pragma once

#include <optional>

#include "service/answers/catalog.hpp"

namespace ktune::service {

/// The sizes of a Problem that are given as `LEAST..MOST`, or nothing if there is none. Throws
/// InputError (`bad_problem`) for bounds that are no sizes, or in the wrong order.
[[nodiscard]] std::optional<SizeRange> read_range(const KnownKernel& kernel, const Problem& given);

}  // namespace ktune::service
