#include <doctest/doctest.h>

#include "tests/clients/c/fixtures.hpp"

namespace ktune {
namespace {

/// An example exits with 0 only if its own check of the result passes.
std::string run_example(const TestHome& home, std::vector<std::string> words) {
    words[0] = built("example_" + words[0]);
    const auto outcome = run_program(words, home.environment);
    INFO(outcome.out, outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
    return outcome.out;
}

}  // namespace

TEST_CASE("the examples work with no daemon") {
    const ClientHome home;
    CHECK(run_example(home, {"lookup", "1001"}) ==
          "reduce n=1001 dtype=float: tpb=128 vpt=8 vec=1 (default)\nsum = 4004 (right)\n");
    CHECK(run_example(home, {"sum", "1002"}).ends_with("(default)\nsum = -3 (right)\n"));
    CHECK(run_example(home, {"moving_average"}).ends_with("(default, right)\n"));
}

TEST_CASE("the examples use what was tuned for their own cl_device_id") {
    ClientHome home;
    home.start();
    const auto tuned = home.ktune_json({"tune", "reduce", "n=1001", "--budget", "3"});
    const auto tpb = "tpb=" + tuned["config"]["tpb"].dump() + " ";
    for (const char* example : {"lookup", "sum"}) {
        const auto out = run_example(home, {example, "1001"});
        CHECK(out.find(tpb) != std::string::npos);
        CHECK(out.find("(tuned)") != std::string::npos);
    }

    home.environment["KTUNE_DEBUG"] = "1";
    const auto explained = run_program({built("example_lookup"), "1001"}, home.environment).err;
    CHECK(explained.starts_with("ktune: {\"device\":"));
    CHECK(explained.find(" -> tuned: ") != std::string::npos);
    CHECK(explained.ends_with(" (from " + home.home.socket.string() + ")\n"));
}

TEST_CASE("Boost.Compute's accumulate is tuned once, and later runs need no daemon") {
    ClientHome home;
    home.start();
    const std::string summed = "tuned algorithms: 1\nsum = 3000003 (right)\n";
    CHECK(run_example(home, {"accumulate", "2"}).ends_with(summed));
    const auto shown = home.call("show", {{"kernel", "__boost_reduce_on_gpu_int"}});
    REQUIRE(shown["trials"].size() == 2);
    for (const auto& trial : shown["trials"]) CHECK(trial["status"] == "ok");
    home.stop();
    CHECK(run_example(home, {"accumulate"}) == summed);
}

}  // namespace ktune
