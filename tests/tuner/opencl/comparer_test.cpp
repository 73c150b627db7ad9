#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "tests/tuner/trial/faulty.hpp"
#include "tuner/trial/evidence.hpp"

namespace ktune {
namespace {

constexpr auto infinity = std::numeric_limits<double>::infinity();

template <class Lane>
std::span<const std::byte> bytes_of(const std::vector<Lane>& lanes) {
    return std::as_bytes(std::span(lanes));
}

/// Compares on the host, and requires the device to find the same.
template <class Lane>
Difference compare_both(const Tolerance& tolerance, const std::vector<Lane>& got,
                        const std::vector<Lane>& want, Backend& backend = test_backend()) {
    const auto upload = [&](const std::vector<Lane>& lanes) {
        auto memory = backend.allocate(bytes_of(lanes).size(), "values");
        memory->write(0, bytes_of(lanes));
        return memory;
    };
    const auto host = compare_each(tolerance, bytes_of(got), bytes_of(want));
    const auto device = backend.make_comparer()->compare(
        tolerance, *upload(got), *upload(want), bytes_of(got).size() / tolerance.type.size_bytes());
    CHECK(device.failed == host.failed);
    CHECK(device.holes == host.holes);
    CHECK(device.first == host.first);
    CHECK(device.got == host.got);
    CHECK(device.want == host.want);
    CHECK(device.error == doctest::Approx(host.error));
    return host;
}

template <class Real>
void check_special_values(const char* type, bool fp64) {
    auto posing = test_backend().device();
    posing.fp64 = fp64;
    OpenClBackend backend(test_backend().id(), posing);
    const auto passes = [&](double got, double want) {
        const Tolerance tolerance{.type = parse_type(type), .atol = 0.25, .rtol = 0.125};
        return compare_both<Real>(tolerance, {static_cast<Real>(got)}, {static_cast<Real>(want)},
                                  backend)
                   .failed == 0;
    };
    CHECK(passes(9.25, 8));
    CHECK_FALSE(passes(9.3, 8));
    CHECK(passes(-6.75, -8));
    CHECK_FALSE(passes(-8, -6.75));
    CHECK(passes(-0.0, 0));
    CHECK(passes(infinity, infinity));
    CHECK_FALSE(passes(1e30, infinity));
    CHECK_FALSE(passes(-infinity, infinity));
    CHECK_FALSE(passes(infinity, 1));
    CHECK(passes(-NAN, NAN));
    CHECK_FALSE(passes(NAN, 1));
    CHECK_FALSE(passes(1, NAN));
}

}  // namespace

TEST_CASE("host and device apply the tolerance alike, to infinities and NaNs too") {
    check_special_values<double>("double", true);
    check_special_values<float>("float", true);
    check_special_values<float>("float", false);
}

TEST_CASE("integers are compared exactly, also beyond the 53 bits of a double") {
    constexpr auto most = std::numeric_limits<std::int64_t>::max();
    const Tolerance exact{.type = parse_type("long")};
    CHECK(compare_both<std::int64_t>(exact, {most, most - 1}, {most, most}).first == 1);
    const Tolerance loose{.type = parse_type("long"), .atol = 2};
    CHECK(compare_both<std::int64_t>(loose, {-1, -most - 1}, {1, most}).failed == 1);
    const Tolerance bytes{.type = parse_type("uchar"), .atol = 1};
    CHECK(compare_both<std::uint8_t>(bytes, {128, 0}, {127, 255}).first == 1);
}

TEST_CASE("halves are compared as numbers on a device that cannot compute in them") {
    const Tolerance tolerance{.type = parse_type("half"), .atol = 0.5};
    const auto difference = compare_both<std::uint16_t>(tolerance, {to_half(1.5), to_half(3)},
                                                        {to_half(1), to_half(2)});
    CHECK(difference.error == 0.5);
    CHECK(describe_difference({.name = "y"}, {}, tolerance, difference) == "y[1] is 3, expected 2");
}

TEST_CASE("the padding of a vector of three is not compared") {
    const Tolerance tolerance{.type = parse_type("float3")};
    const auto difference =
        compare_both<float>(tolerance, {1, 2, 3, 99, 4, 5, 7, 99}, {1, 2, 3, 0, 4, 5, 6, 0});
    CHECK(describe_difference({.name = "y"}, {}, tolerance, difference) ==
          "y[1].s2 is 7, expected 6");
}

TEST_CASE("the first of many differences is found, by a CPU's and by a GPU's work-items") {
    const auto hole = std::bit_cast<float, std::uint32_t>(poison_bits(Poison::first, 4));
    const auto poison = poison_bits(Poison::second, 4);
    std::vector<float> want(300'007, 1);
    auto got = want;
    for (std::size_t i = 70'001; i < got.size(); i += 1000) got[i] = 2;
    got.back() = 2;
    want[5] = hole;
    got[5] = std::bit_cast<float, std::uint32_t>(poison);
    want[200'000] = hole;

    auto posing = test_backend().device();
    posing.type = "gpu";
    OpenClBackend gpu(test_backend().id(), posing);
    for (auto* backend : {&test_backend(), &gpu}) {
        const auto difference = compare_both<float>(
            {.type = parse_type("float"), .holes = true, .poison = poison}, got, want, *backend);
        CHECK(difference.first == 70'001);
        CHECK(difference.failed == 231 + 2);
        CHECK(difference.holes == 1);
    }
}

TEST_CASE("an input that changes only the sign of a zero has changed") {
    const Tolerance exact{.type = parse_type("float"), .same_bits = true};
    CHECK(compare_both<float>(exact, {-0.0F}, {0.0F}).failed == 1);
}

TEST_CASE("sorted keeps the lanes of an element together, and applies the tolerance") {
    const Check check{.compare = Check::Compare::sorted, .atol = 0.01, .count = 2};
    const std::vector<float> want{-1, 10, 2, 20};
    const auto fault = [&](const std::vector<float>& got) {
        return find_fault("y", parse_type("float2"), check, bytes_of(got), bytes_of(want));
    };
    CHECK(fault({2.001, 20, -1, 10}).empty());
    CHECK(fault({2, 10, -1, 20}) == "sorted(y)[0].s1 is 20, expected 10 (2 values differ)");
}

TEST_CASE("partial sums of integers may wrap, and be of another number") {
    const std::vector<std::int32_t> want{2'000'000'000, 2'000'000'000, -2'000'000'000};
    const auto failed = [&](const std::vector<std::int32_t>& got) {
        return compare_sums({.type = parse_type("int")}, bytes_of(got), bytes_of(want)).failed;
    };
    CHECK(failed({-294'967'296, -2'000'000'000}) == 0);
    CHECK(failed({2'000'000'001}) == 1);
}

}  // namespace ktune
