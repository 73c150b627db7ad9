#include "tuner/trial/evidence.hpp"

#include <fmt/core.h>

namespace ktune {
namespace {

/// `y[7]`, `hits[7].index`, `dst(x=3, y=2)`, `sum(y)`
std::string element_text(const Buffer& buffer, const Check& check, std::int64_t index) {
    const auto& field = check.field;
    const auto name = field ? buffer.name + "." + field->path : buffer.name;
    if (check.compare == Check::Compare::sum) return fmt::format("sum({})", name);
    if (check.compare == Check::Compare::sorted) return fmt::format("sorted({})[{}]", name, index);
    if (buffer.image) return name + coordinate_text(*buffer.image, index);
    if (!field) return fmt::format("{}[{}]", name, index);
    const auto items = std::ssize(field->offsets_bytes);
    return fmt::format(
        "{}[{}]{}", check.sort_by.empty() ? buffer.name : "sorted(" + buffer.name + ")",
        index / items, field_at(*field->element.layout, field->offsets_bytes[index % items]));
}

}  // namespace

Difference compare_as(Check::Compare mode, const Tolerance& tolerance,
                      std::span<const std::byte> got, std::span<const std::byte> want) {
    if (mode == Check::Compare::sum) return compare_sums(tolerance, got, want);
    if (mode == Check::Compare::sorted) return compare_sorted(tolerance, got, want);
    return compare_each(tolerance, got, want);
}

std::string describe_difference(const Buffer& buffer, const Check& check,
                                const Tolerance& tolerance, const Difference& difference,
                                int digits) {
    const bool sum = check.compare == Check::Compare::sum;
    const auto type = sum ? sum_type(tolerance.type) : tolerance.type;
    const std::int64_t lanes = type.size_bytes() / type.lane_bytes;
    const auto lane = difference.first % lanes;
    auto place = element_text(buffer, check, difference.first / lanes);
    if (lanes > 1) {
        place += buffer.image ? fmt::format(".{}", channel_letter(*buffer.image, lane))
                              : fmt::format(".s{:x}", lane);
    }

    const auto got = lane_text(type, difference.got, digits);
    const auto want = lane_text(type, difference.want, digits);
    std::string text;
    if (tolerance.same_bits && !check.same_bits) {
        text = fmt::format("{} was changed from {} to {}, but the role of {} is \"in\"", place,
                           want, got, buffer.name);
    } else if (!sum && difference.got == tolerance.poison) {
        text = fmt::format("{} was not written, or was read first; expected {}", place, want);
    } else if (!sum && tolerance.holes &&
               difference.want == poison_bits(Poison::first, type.lane_bytes)) {
        text = fmt::format("{} is {}, but should be left unwritten", place, got);
    } else {
        text = fmt::format("{} is {}, expected {}", place, got, want);
    }
    if (difference.failed > 1) text += fmt::format(" ({} values differ)", difference.failed);
    return text;
}

std::string find_fault(const std::string& name, const Type& type, const Check& check,
                       std::span<const std::byte> got, std::span<const std::byte> want) {
    const Tolerance tolerance{.type = type,
                              .atol = check.atol,
                              .rtol = check.rtol,
                              .poison = poison_bits(Poison::first, type.lane_bytes)};
    const auto size_bytes = check.count * type.size_bytes();
    const auto difference =
        compare_as(check.compare, tolerance, got.first(size_bytes), want.first(size_bytes));
    if (difference.failed <= check.mismatches) return {};
    return describe_difference({.name = name}, check, tolerance, difference);
}

}  // namespace ktune
