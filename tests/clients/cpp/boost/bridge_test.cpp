#include <doctest/doctest.h>

#include <boost/compute/system.hpp>
#include <thread>

#include "ktune_boost_compute.hpp"
#include "tests/clients/c/fixtures.hpp"

namespace ktune {

TEST_CASE("the bridge hands Boost.Compute the fastest right Config, and writes no file") {
    namespace compute = boost::compute;
    ClientHome home;
    home.start();
    auto& queue = compute::system::default_queue();
    const ScopedVariables user(Environment{{"HOME", home.folder.path()}});
    const std::string key = "__boost_example";
    const auto cache = [&] {
        return compute::detail::parameter_cache::get_global_cache(queue.get_device());
    };
    const auto cached = [&] { return cache()->get(key, "tpb", 0); };
    // Each thread has its own cache, which is saved, if at all, when the thread ends.
    const auto in_thread = [](const auto& work) { std::thread(work).join(); };
    const std::filesystem::path saved = compute::detail::parameter_cache_path(true);
    REQUIRE(saved.string().starts_with(home.folder.path().string()));

    in_thread([&] {
        BoostWorkload workload{.run = [] { throw std::logic_error("the caller's own"); }};
        const Params params{{"tpb", {1, 2, 3}}};
        CHECK_THROWS_WITH(tune_boost(queue, key, params, workload), "the caller's own");
        CHECK(cached() == 0);

        workload.run = [&] {
            if (cached() == 3) throw compute::opencl_error(CL_INVALID_WORK_GROUP_SIZE);
        };
        workload.check = [&] { return cached() != 1; };
        CHECK(tune_boost(queue, key, params, workload).value("tpb", 0) == 2);
        CHECK(cached() == 2);
    });
    std::map<int, std::string> statuses;
    const auto shown = home.call("show", {{"kernel", key}});
    for (const auto& trial : shown["trials"]) statuses[trial["config"]["tpb"]] = trial["status"];
    CHECK(statuses == std::map<int, std::string>{{1, "wrong"}, {2, "ok"}, {3, "launch_failed"}});

    in_thread([&] {
        CHECK(cached() == 0);
        CHECK(fill_parameter_cache(queue.get_device()) == 1);
        CHECK(cached() == 2);
    });
    CHECK(std::filesystem::is_empty(saved));
    in_thread([&] { cache()->set(key, "tpb", 4); });
    CHECK_FALSE(std::filesystem::is_empty(saved));
}

}  // namespace ktune
