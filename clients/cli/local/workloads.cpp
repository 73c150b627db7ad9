#include "clients/cli/local/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/progress.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "kernels/builtins.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

using SharedSpec = std::shared_ptr<const Spec>;

constexpr int bench_budget_s = 10;

/// Those with these names, or all.
std::vector<SharedSpec> builtin_specs(std::vector<std::string> names) {
    std::vector<std::string> known;
    for (const auto& builtin : builtins()) known.push_back(builtin.name);
    if (names.empty()) names = known;
    std::vector<SharedSpec> specs;
    for (const auto& name : names) {
        const auto* builtin = find_builtin(name);
        if (builtin == nullptr) {
            throw InputError(fmt::format("\"{}\" is no built-in{}", name, suggest(name, known)),
                             "unknown_kernel");
        }
        specs.push_back(std::make_shared<const Spec>(parse_spec(builtin->files)));
    }
    return specs;
}

const ProblemKey* find_key(const Spec& spec, const std::string& name) {
    const auto key = std::ranges::find(spec.problem, name, &ProblemKey::name);
    return key == spec.problem.end() ? nullptr : &*key;
}

void require_known_keys(const std::vector<SharedSpec>& specs, const Problem& given) {
    std::set<std::string> known;
    for (const auto& spec : specs) {
        for (const auto& key : spec->problem) known.insert(key.name);
    }
    for (const auto& [name, value] : given) {
        if (known.contains(name)) continue;
        throw InputError(fmt::format("unknown size or choice \"{}\"{}", name,
                                     suggest(name, {known.begin(), known.end()})),
                         "bad_problem");
    }
}

/// The Spec's usual Problems in each dtype, if it has that choice, with those of `given` that it
/// has.
std::vector<Problem> bench_problems(const Spec& spec, const Problem& given) {
    std::vector<Problem> problems;
    const auto* dtypes = find_key(spec, "dtype");
    for (const auto& dtype : dtypes == nullptr ? std::vector<Value>{""} : dtypes->choices) {
        for (auto problem : spec.usual) {
            if (dtypes != nullptr) problem["dtype"] = dtype;
            for (const auto& [name, value] : given) {
                if (find_key(spec, name) != nullptr) problem[name] = value;
            }
            problem = canonical_problem(spec, problem);
            if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
        }
    }
    return problems;
}

std::vector<BenchCase> cases_that_fit(const std::vector<BenchCase>& cases, const Device& device) {
    std::vector<BenchCase> kept;
    std::string left_out;
    for (const auto& item : cases) {
        try {
            (void)default_config(make_domain(*item.spec, item.problem, device));
            require_fit(*item.spec, item.problem, device);
            kept.push_back(item);
        } catch (const InputError& error) {
            if (kept.empty() && &item == &cases.back()) throw;
            left_out += fmt::format("{}left out {} {}: {}", left_out.empty() ? "" : "\n",
                                    item.spec->name, to_text(item.problem), error.what());
        }
    }
    if (!left_out.empty()) tell(left_out);
    return kept;
}

}  // namespace

std::vector<Option> bench_options() {
    return {{.name = "budget",
             .value = "N|TIME",
             .help = fmt::format("Trials or time for each tuning (default: {}s)", bench_budget_s)},
            {.name = "no-tune", .help = "measure the Answers as they stand"},
            device_option()};
}

std::vector<BenchCase> bench_cases(const std::vector<std::string>& words, const Device& device) {
    std::vector<std::string> names;
    std::vector<std::string> settings;
    for (const auto& word : words) {
        (word.find('=') == std::string::npos ? names : settings).push_back(word);
    }
    const auto given = read_values(settings);
    const auto specs = builtin_specs(names);
    require_known_keys(specs, given);

    std::vector<BenchCase> cases;
    std::optional<InputError> refusal;
    for (const auto& spec : specs) {
        const auto takes = [&](const auto& setting) { return find_key(*spec, setting.first); };
        if (names.empty() && !std::ranges::all_of(given, takes)) continue;
        try {
            for (const auto& problem : bench_problems(*spec, given))
                cases.push_back({spec, problem});
        } catch (const InputError& error) {
            if (!names.empty()) throw;
            refusal = error;
        }
    }
    if (cases.empty() && refusal) throw InputError(*refusal);
    if (cases.empty())
        throw InputError("no built-in takes all of " + to_text(given), "bad_problem");
    return cases_that_fit(cases, device);
}

double moved_bytes(const BenchCase& item, const Device& device) {
    const auto config = default_config(make_domain(*item.spec, item.problem, device));
    return make_metrics(*item.spec, item.problem, device, config).at("bytes");
}

BenchCase copy_case(const Device& device) {
    const auto spec = builtin_specs({"copy"}).front();
    BenchCase item{spec, canonical_problem(*spec, spec->usual.front())};
    const double room_bytes = 2 * std::min(device.max_alloc_size, device.global_mem_size / 8);
    while (moved_bytes(item, device) > room_bytes) {
        for (auto& [name, value] : item.problem) {
            if (find_key(*spec, name)->choices.empty()) value = value.integer() / 2;
        }
    }
    return item;
}

Problem short_problem(const Spec& spec, const Problem& problem) {
    auto shown = problem;
    for (const auto& key : spec.problem) {
        const auto names_it = [&](const Problem& usual) { return usual.contains(key.name); };
        if (std::ranges::any_of(spec.usual, names_it)) continue;
        auto without = shown;
        without.erase(key.name);
        if (key.choices.empty() && canonical_problem(spec, without) == problem) shown = without;
    }
    return shown;
}

Json tuned_answer(Daemon& daemon, const BenchCase& item, const Device& device,
                  const Arguments& arguments) {
    auto params = search_params(arguments);
    if (!arguments.has("budget")) params["budget_s"] = bench_budget_s;
    params.update({{"kernel", item.spec->name},
                   {"problem", item.problem},
                   {"device", device.identity},
                   {"queue", false}});
    // Only its row tells a card from an identical one.
    if (const auto asked = device_params(arguments).value("device", Json()); asked.is_number()) {
        params["device"] = asked;
    }
    auto answer = daemon.call("get", params);
    const std::string source = answer.at("source");
    if (source == "tuned" || source == "pinned" || arguments.has("no-tune")) return answer;
    return run_job(daemon, "tune", params);
}

}  // namespace ktune::cli
