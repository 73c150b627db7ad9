#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

/// What the sparse built-ins ask of a matrix. Their kernels follow its indices untested, so their
/// references refuse a matrix whose indices lead outside it. These throw InputError.
namespace ktune {

/// Offsets start at 0, never fall, and end at or before the last of `entries`.
void require_offsets(std::string_view name, std::span<const std::int32_t> offsets,
                     std::size_t entries);

/// Each of `indices` is the place of one of `count` things, which `things` names.
void require_indices(std::string_view name, std::span<const std::int32_t> indices,
                     std::size_t count, std::string_view things);

}  // namespace ktune
