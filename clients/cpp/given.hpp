#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/trial/binary_cache.hpp"

/// What the Kernels of OpenCL and CUDA do alike with a caller's arguments. Each function throws
/// InputError for what does not suit the Plan.
namespace ktune {

/// What a caller gives for a buffer, which is a `Memory`, or for a scalar.
template <class Memory>
using GivenAs = std::variant<Memory, std::int64_t, std::uint64_t, double, std::vector<double>,
                             std::vector<std::byte>>;

template <class Memory>
[[nodiscard]] std::vector<std::byte> scalar_bytes(const Scalar& scalar,
                                                  const GivenAs<Memory>& given) try {
    const auto& type = scalar.type;
    if (const auto* bytes = std::get_if<std::vector<std::byte>>(&given)) {
        if (bytes->size() == type.size_bytes()) return *bytes;
        throw InputError(
            fmt::format("it takes {} bytes, not {}", type.size_bytes(), bytes->size()));
    }
    if (type.layout)
        throw InputError(
            fmt::format("it takes {} bytes, as a struct or by their address", type.size_bytes()));
    if (const auto* lanes = std::get_if<std::vector<double>>(&given)) {
        return to_bytes(type, {lanes->begin(), lanes->end()});
    }
    if (const auto* number = std::get_if<double>(&given)) return to_bytes(type, {*number});
    if (const auto* number = std::get_if<std::int64_t>(&given)) return to_bytes(type, {*number});
    const auto* number = std::get_if<std::uint64_t>(&given);
    if (number == nullptr) throw InputError("it takes a number, not a buffer");
    if (*number <= INT64_MAX) return to_bytes(type, {*number});

    // A Value holds no such integer, but a ulong does.
    if (type.kind != Type::Kind::unsigned_integer || type.lane_bytes != sizeof *number) {
        return to_bytes(type, {static_cast<double>(*number)});
    }
    return to_bytes({Type::Kind::signed_integer, type.lane_bytes, type.lanes}, {*number});
} catch (const InputError& error) {
    throw InputError(fmt::format("scalar \"{}\": {}", scalar.name, error.what()));
}

/// The place of a buffer that the caller binds.
[[nodiscard]] std::size_t bindable_place(const Plan& plan, std::string_view name);

[[nodiscard]] std::size_t buffer_bytes(const Plan& plan, std::string_view name);

/// `given_bytes` is nothing for a buffer that is not set.
[[noreturn]] void refuse_short_buffer(const Buffer& buffer, std::optional<std::size_t> given_bytes);

[[nodiscard]] ProgramCache users_program_cache();

}  // namespace ktune
