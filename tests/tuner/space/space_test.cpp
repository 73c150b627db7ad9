#include "tuner/space/space.hpp"

#include <doctest/doctest.h>

#include <set>

#include "tests/tuner/space/domains.hpp"
#include "tuner/base/error.hpp"

namespace ktune {
namespace {

std::set<Config> all_configs(const Space& space) {
    std::set<Config> configs;
    for (std::uint64_t i = 0; i < static_cast<std::uint64_t>(space.size()); ++i) {
        configs.insert(space.config(space.at(i)));
    }
    return configs;
}

TEST_CASE("a Space holds just the Configs that its constraints allow") {
    const Space space(lettered(5, 5, {"a * d <= 6", "d != e", "b % 2 == 1"}));
    std::set<Config> expected;
    for (int i = 0; i < 3125; ++i) {
        const auto digit = [i](int power) { return i / power % 5 + 1; };
        const int a = digit(1), b = digit(5), c = digit(25), d = digit(125), e = digit(625);
        const Config config{{"a", a}, {"b", b}, {"c", c}, {"d", d}, {"e", e}};
        const bool allowed = a * d <= 6 && d != e && b % 2 == 1;
        if (allowed) expected.insert(config);
        REQUIRE(space.contains(config) == allowed);
    }
    CHECK(space.listed());
    CHECK(space.size() == expected.size());
    CHECK(all_configs(space) == expected);
    CHECK_FALSE(space.contains({{"a", 1}}));
}

TEST_CASE("a rule is tested as soon as its params are bound") {
    Domain domain = lettered(7, 10, {});
    std::size_t tests = 0;
    for (std::size_t i = 0; i + 1 < 7; ++i) {
        domain.rules.push_back({"ascending", {i, i + 1}, [&tests, i](auto point) {
                                    ++tests;
                                    return point[i] < point[i + 1];
                                }});
    }
    domain.default_point = {0, 1, 2, 3, 4, 5, 6};
    CHECK(Space(domain).size() == 120);  // 10 choose 7
    CHECK(tests < 100'000);
}

TEST_CASE("a Space of 10^12 with rules on few params each is counted exactly") {
    const Space space(lettered(12, 10, {"a < b", "k + l == 11"}));
    CHECK(space.listed());
    CHECK(space.size() == 45 * 10 * 1e8);
}

TEST_CASE("a rule that a param with one allowed value settles ties no others together") {
    const Space space(
        lettered(12, 10, {"a < 2 and k != l", "a == 1 or b+c+d+e+f+g+h+i+j+k+l < 66"}));
    CHECK(space.listed());
    CHECK(space.size() == 90 * 1e9);
}

TEST_CASE("the listing of a Space can be given up part of the way") {
    auto domain = lettered(5, 10, {});
    int tests = 0;
    domain.rules.push_back({"any", {0, 1, 2, 3, 4}, [&](auto /*point*/) { return ++tests > 0; }});
    const auto give_up_later = [&] {
        if (tests > 5000) throw Error("stopped");
    };
    CHECK_THROWS_WITH(Space(domain, {}, give_up_later), "stopped");
    CHECK(tests < 10'000);
}

TEST_CASE("a Space of 10^12 under one rule is sampled, and its size estimated") {
    // The sums are symmetric about 66, which about 4 % of them equal.
    const Space space(lettered(12, 10, {"a+b+c+d+e+f+g+h+i+j+k+l < 66"}));
    CHECK_FALSE(space.listed());
    CHECK(space.size() == doctest::Approx(0.48e12).epsilon(0.15));
}

TEST_CASE("samples are allowed and varied when the rules allow one combination in a million") {
    const Space space(lettered(12, 10, {"a+b+c+d+e+f+g+h+i+j+k+l == 24"}));
    Random random(1);
    std::set<Config> seen;
    for (int i = 0; i < 200; ++i) {
        const Config config = space.config(space.sample(random).value());
        REQUIRE(sum_of(config) == 24);
        seen.insert(config);
    }
    CHECK(seen.size() > 190);
    CHECK(space.size() > 190);
}

TEST_CASE("Shards are disjoint, even, and cover the Space") {
    const Domain domain = lettered(3, 4, {"a + b != 5"});
    for (const std::uint32_t count : {1U, 2U, 5U, 48U, 50U}) {
        std::set<Config> covered;
        for (std::uint32_t index = 0; index < count; ++index) {
            const Space shard(domain, {index, count});
            CHECK(std::abs(shard.size() - 48.0 / count) < 1);
            const auto own = all_configs(shard);
            for (const Config& config : own) CHECK(covered.insert(config).second);
            for (const Config& config : all_configs(Space(domain))) {
                REQUIRE(shard.contains(config) == own.contains(config));
            }
        }
        CHECK(covered.size() == 48);
    }
    CHECK_THROWS_AS(Space(domain, {3, 3}), InputError);
}

TEST_CASE("a Shard sees every value of each param") {
    std::set<std::pair<std::string, Value>> seen;
    for (const Config& config : all_configs(Space(lettered(3, 4, {}), {1, 4}))) {
        seen.insert(config.begin(), config.end());
    }
    CHECK(seen.size() == 12);
}

TEST_CASE("each Config of a sampled Space is in one Shard") {
    const Domain domain = lettered(12, 10, {"a+b+c+d+e+f+g+h+i+j+k+l < 90"});
    const Space first(domain, {0, 2});
    const Space second(domain, {1, 2});
    Random random(1);
    for (int i = 0; i < 50; ++i) {
        const Point point = (i % 2 == 0 ? first : second).sample(random).value();
        CHECK(first.allows(point) == (i % 2 == 0));
        CHECK(second.allows(point) == (i % 2 == 1));
    }
}

TEST_CASE("a Space of candidates holds each once, and the first is the default") {
    const Config wide{{"tpb", 64}, {"mode", "wide"}};
    const Config thin{{"tpb", 32}, {"mode", "thin"}};
    const Space space({wide, thin, wide});
    CHECK(space.size() == 2);
    CHECK(all_configs(space) == std::set{wide, thin});
    CHECK(space.default_config() == wide);
    CHECK_FALSE(space.contains({{"tpb", 64}, {"mode", "thin"}}));
    CHECK_THROWS_AS(Space({wide, Config{{"tpb", 1}}}), InputError);
    CHECK_THROWS_AS(Space(std::vector<Config>()), InputError);
}

TEST_CASE("an empty Space names the constraint") {
    CHECK_THROWS_WITH_AS(Space(lettered(2, 3, {"a + b > 6"})), doctest::Contains("a + b > 6"),
                         InputError);
}

}  // namespace
}  // namespace ktune
