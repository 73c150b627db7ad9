#include "tests/bench/lookup/stock.hpp"

#include <nlohmann/json.hpp>

#include "db/schema.hpp"
#include "db/trials.hpp"
#include "kernels/builtins.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {

void stock_database(TestHome& home, int answers, int trials_each) {
    home.start();
    const auto devices = home.call("devices", Json::object()).at("devices");
    const Device device = *std::find_if(devices.begin(), devices.end(),
                                        [](const Json& row) { return row.at("default") == true; });
    home.stop();

    const auto spec = parse_spec(find_builtin("reduce")->files);
    auto problem = canonical_problem(spec, {});
    auto config = default_config(make_domain(spec, problem, device));
    auto database = open_database(home.home.database(), 0);
    Transaction transaction(database);
    problem["n"] = 1001;
    const auto row = problem_row(database, {spec.name, spec.hash, device.identity, problem});
    Trial trial;
    for (int vpt = 1; vpt <= trials_each; ++vpt) {
        config["vpt"] = vpt;
        trial = {.config = config, .time_us = 100.0 / vpt, .repeats = 5, .date_us = 1};
        store_trial(database, row, trial);
    }
    store_race(database, row, {.entries = {trial}, .checked_against = "reference", .date_us = 1});

    // The rest are copies at other sizes, with winners of several `tpb`.
    database.run(
        "WITH RECURSIVE copies(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM copies WHERE i < ?) "
        "INSERT INTO problems (id, kernel, hash, device, problem) "
        "SELECT i, kernel, hash, device, json_set(problem, '$.n', 1000 + i) "
        "FROM copies, problems",
        answers);
    database.run(
        "INSERT INTO races SELECT p.id, p.id, date_us, json_set(config, '$.tpb', 4 << p.id % 8), "
        "time_us, default_time_us, checked_against, exact_only, entries, checks, judge, "
        "constraints, sizes, launches "
        "FROM problems p, races r WHERE p.id > 1");
    database.run(
        "INSERT INTO trials SELECT id, config, status, time_us, repeats, evidence, date_us, "
        "checks, judge, imported, resources "
        "FROM problems CROSS JOIN trials WHERE id > 1");
    transaction.commit();
}

}  // namespace ktune
