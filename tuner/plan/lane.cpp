#include "tuner/plan/lane.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ktune {

std::string lane_text(const Type& type, std::uint64_t bits, int digits) {
    if (type.kind == Type::Kind::unsigned_integer) return std::to_string(bits);
    if (type.kind == Type::Kind::signed_integer) {
        return std::to_string(sign_extended(bits, type.lane_bytes));
    }
    const double number = lane_number(type, bits);
    if (std::isnan(number)) return "NaN";
    if (digits > 0) return fmt::format("{:.{}g}", number, digits);
    return type.lane_bytes == 8 ? fmt::format("{}", number)
                                : fmt::format("{}", static_cast<float>(number));
}

}  // namespace ktune
