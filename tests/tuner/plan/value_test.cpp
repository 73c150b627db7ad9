#include "tuner/plan/value.hpp"

#include <doctest/doctest.h>

#include "tuner/base/error.hpp"
#include "tuner/plan/type.hpp"

namespace ktune {

TEST_CASE("a whole number may be typed in several ways") {
    for (const auto* word : {"1000000", "1e6", "1E6", "10^6", "10**6", "1_000_000", "+1000000"})
        CHECK(parse_value(word) == Value(1'000'000));
    CHECK(parse_value("0.5") == Value(0.5));
    CHECK(parse_value("1,000") == Value("1,000"));
    CHECK_THROWS_WITH_AS(static_cast<void>(parse_value("2^63")),
                         "2^63 is too large: whole numbers have 64 bits", InputError);
}

TEST_CASE("a type takes only values that it can hold") {
    const auto refused = [](const char* type, const Value& value) {
        CHECK_THROWS_AS(static_cast<void>(to_bytes(parse_type(type), {value})), InputError);
    };
    refused("char", 128);
    refused("uchar", 256);
    refused("uint", -1);
    refused("int", 0.5);
    refused("float", 1e39);
    CHECK(to_bytes(parse_type("short"), {-2}) == std::vector{std::byte{0xfe}, std::byte{0xff}});
    CHECK(to_bytes(parse_type("uchar3"), {7}) ==
          std::vector{std::byte{7}, std::byte{7}, std::byte{7}, std::byte{0}});
}

TEST_CASE("every finite half survives a round trip") {
    CHECK(from_half(0x3c00) == 1);
    CHECK(from_half(0x7bff) == 65504);
    int changed = 0;
    for (std::uint16_t bits = 0; bits < 0x7c00; ++bits)
        changed += static_cast<int>(to_half(from_half(bits)) != bits);
    CHECK(changed == 0);
}

}  // namespace ktune
