#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "tuner/spec/fixture.hpp"
#include "tuner/trial/backend.hpp"
#include "tuner/trial/stage.hpp"

/// Lets a Trial treat each field of a buffer of structs as a plain buffer. Padding is in no field,
/// and so is never compared.
namespace ktune {

/// What a Check compares, as a Buffer: `whole` itself, or its field under the name `hits.index`.
[[nodiscard]] Buffer checked_buffer(const Buffer& whole, const Check& check);

/// One Check for each buffer, over as many whole elements as that of any of its fields covers.
[[nodiscard]] std::vector<Check> whole_checks(std::span<const Check> checks,
                                              std::span<const Buffer> buffers);

/// The values of the Check's field in `elements`, after any sorting that the Check asks for.
[[nodiscard]] std::vector<std::byte> field_values(const Check& check,
                                                  std::span<const std::byte> elements);

/// What a Check compares of `memory`, which must outlive the result. For a field, only the host can
/// reach it.
[[nodiscard]] std::shared_ptr<DeviceMemory> checked_memory(DeviceMemory& memory,
                                                           const Check& check);

[[nodiscard]] bool is_field_memory(const DeviceMemory& memory);

/// Repeats `pattern` over `content`, whose size is a multiple of its own.
void repeat_bytes(std::span<std::byte> content, std::span<const std::byte> pattern);

/// An element in which each lane holds the poison of its own width.
[[nodiscard]] std::vector<std::byte> poisoned_element(const Type& type, Poison poison);

/// Runs the probes. Throws InputError if the device lays a struct out otherwise than the Spec.
void require_layouts(Backend& backend, std::span<const LayoutProbe> probes,
                     const StageListener& entered);

}  // namespace ktune
