#pragma once

#include <cstddef>
#include <string>

#include "tuner/plan/plan.hpp"
#include "tuner/spec/sources/code.hpp"

/// Guesses at how a kernel wants to be launched, from the tokens of its body.
namespace ktune {

/// The highest that it asks an index of, from 1 to 3.
[[nodiscard]] std::size_t launch_dimensions(const KernelSignature& kernel);

/// The argument that it compares its index in `dimension` with, or nothing.
[[nodiscard]] std::string index_bound(const KernelSignature& kernel, std::size_t dimension);

/// Whether `name` is a factor in a statement that reads its global or group index in `dimension`.
[[nodiscard]] bool scales_index(const KernelSignature& kernel, const std::string& name,
                                std::size_t dimension);

/// Whether something is compared with `name`, as a loop's counter is with its end.
[[nodiscard]] bool is_upper_bound(const KernelSignature& kernel, const std::string& name);

/// Whether `name` is a side of an array in local memory.
[[nodiscard]] bool sizes_local_array(const KernelSignature& kernel, const std::string& name);

/// `inout` where it may be both read and written.
[[nodiscard]] Role buffer_role(const KernelSignature& kernel, const KernelArgument& buffer);

/// Whether `buffer` has an element for each group.
[[nodiscard]] bool is_indexed_by_group(const KernelSignature& kernel, const std::string& buffer);

}  // namespace ktune
