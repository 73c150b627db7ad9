#include <doctest/doctest.h>

#include "clients/c/query.hpp"
#include "tests/clients/c/fixtures.hpp"

namespace ktune {

TEST_CASE("the second daemon answers for what the first has not tuned") {
    TestHome user;
    TestHome system;
    system.start();
    pin_reduce(system, 100, 32);
    pin_reduce(system, 200, 32);
    const auto resolver = std::make_shared<Resolver>(
        ResolverOptions{.homes = {user.home, system.home}, .timeout = std::chrono::minutes(1)});
    const auto tpb = [&](int n) {
        ktune_query query(resolver, {{"kernel", "reduce"}, {"problem", {{"n", n}}}});
        return ktune_int(query.get(), "tpb", 7);
    };
    CHECK(tpb(100) == 32);
    CHECK(tpb(300) == 128);

    user.start();
    pin_reduce(user, 200, 64);
    CHECK(tpb(100) == 32);
    CHECK(tpb(200) == 64);

    system.stop();
    CHECK(tpb(100) == 32);
    CHECK(tpb(300) == 128);
}

}  // namespace ktune
