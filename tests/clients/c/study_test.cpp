#include <doctest/doctest.h>

#include "tests/clients/c/fixtures.hpp"

namespace ktune {

TEST_CASE("a Study's fastest right Config is served, with the daemon and after it") {
    ClientHome home;
    home.start();
    const Client client;
    const std::string label = "my \"card\"";
    Study study(client, "mine", {{"n", 4096}}, label,
                {{"tpb", {32, 64, 128, 256}}, {"mode", {"slow", "fast"}}, {"share", {0.1}}},
                {.constraints = {"tpb <= 128"}, .strategy = "exhaustive"});
    int trials = 0;
    while (const auto config = study.ask()) {
        ++trials;
        const int tpb = config->value("tpb", 0);
        if (tpb == 128) {
            study.reject("wrong", "off by one");
        } else {
            study.tell(6400.0 / tpb + (config->value("mode", "") == "slow" ? 50 : 0));
        }
    }
    CHECK(trials == 6);
    const auto is_winner = [](const Answer& answer) {
        CHECK(answer.source() == "tuned");
        CHECK(answer.value("tpb", 0) == 64);
        CHECK(answer.value("mode", "") == "fast");
        CHECK(answer.value("share", 0.0) == 0.1);
        CHECK(answer.time_us() == 100);
    };
    is_winner(study.close());
    is_winner(client.get("mine", {{"n", 4096}}, label));
    home.stop();
    is_winner(Client().get("mine", {{"n", 4096}}));
}

TEST_CASE("a Study says why it cannot go on") {
    ClientHome home;
    const Client client;
    const Params params{{"tpb", {32, 64}}};
    CHECK_THROWS_WITH(Study(client, "mine", {}, "card", params),
                      doctest::Contains("a Study needs a daemon"));
    home.start();
    CHECK_THROWS_WITH(Study(client, "mine", {}, "card", params, {.constraints = {"tbp > 1"}}),
                      doctest::Contains("tbp"));
    Study study(client, "mine", {}, "card", params);
    CHECK_THROWS_WITH(study.tell(1), "no Config is waiting for its result");
}

}  // namespace ktune
