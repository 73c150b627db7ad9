#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/merge.hpp"
#include "db/trials.hpp"
#include "service/answers/carry.hpp"
#include "service/jobs/history.hpp"
#include "service/jobs/sizes/size_learner.hpp"
#include "service/methods/methods.hpp"

namespace ktune::service {
namespace {

/// A kernel's rows, of every version and driver. What is not given does not narrow them.
std::vector<StoredProblem> rows_of(Sqlite& database, const Catalog& catalog,
                                   const KnownKernel& kernel,
                                   const std::optional<DeviceIdentity>& model,
                                   const std::optional<Problem>& problem) {
    const auto text = problem ? stored_text(*problem) : "";
    std::vector<StoredProblem> stored_rows;
    each_stored_problem(database, {.kernel = kernel.name()}, [&](StoredProblem&& stored) {
        if (model && !same_model(*model, stored.device)) return;
        if (!problem || stored.problem == text ||
            carried_problem(catalog, kernel, stored.hash, stored.problem) == text) {
            stored_rows.push_back(std::move(stored));
        }
    });
    return stored_rows;
}

/// Whether the constraints rule the Config out at a tiny, an odd or a far larger size.
bool is_bound_by_size(const Target& target, const Config& config) {
    for (const auto& name : size_names(target.kernel->spec_or_null(), target.problem)) {
        const auto size = target.problem.at(name).integer();
        for (const auto other : {std::int64_t{1}, size + 1, size + 2, 16 * size + 1}) {
            auto problem = target.problem;
            problem[name] = other;
            if (!target.kernel->allows(problem, target.limits(), config)) return true;
        }
    }
    return false;
}

Json listed_answer(const Target& target, const Answer& answer, bool unconstrained) {
    const auto config = stored_values(answer.config);
    const auto& measured = answer.measured;
    auto row = answer.json();
    row["device"] = target.identity;
    if (answer.other_driver) row["device"]["driver"] = *answer.other_driver;
    row["sizes"] = size_names(target.kernel->spec_or_null(), target.problem);
    row["default_time_us"] =
        measured && measured->default_time_us ? Json(*measured->default_time_us) : Json();
    row["exact_only"] =
        answer.reach.exact_only || (unconstrained && is_bound_by_size(target, config));
    row["range"] = answer.reach.range ? Json(*answer.reach.range) : Json();
    row["date_us"] = measured ? Json(measured->date_us) : Json();
    row["metrics"] = target.metrics(config);
    return row;
}

/// The default Config, or null where the Answer was not timed beside one.
Json raced_default(const Target& target, const Answer& answer, const Checkpoint& checkpoint) {
    if (!answer.measured || !answer.measured->default_time_us) return nullptr;
    try {
        return target.default_config(checkpoint);
    } catch (const InputError&) {
        return nullptr;  // One such Problem must not hide the other Answers.
    }
}

}  // namespace

void list_method(const Call& call) {
    const auto& store = call.service.store;
    const auto filter = read_filter(store, call.params);
    const bool unconstrained = call.params.flag("unconstrained");
    const bool defaults = call.params.flag("defaults");
    auto answers = Json::array();
    for (const auto& kernel : filter.versions) {
        std::map<std::pair<DeviceIdentity, Problem>, Json> rows;
        const auto each = filter.by_id ? each_exact_answer : each_answer_of_name;
        each(store, kernel, [&](const Target& target, const Answer& answer) {
            if (!filter.takes(target.identity)) return;
            auto& row = rows[{target.identity, target.problem}];
            row = listed_answer(target, answer, unconstrained);
            if (defaults) row["default_config"] = raced_default(target, answer, call.checkpoint);
        });
        for (auto& row : rows) answers.push_back(std::move(row.second));
    }
    call.reply.result({{"answers", std::move(answers)}});
}

void show_method(const Call& call) {
    auto& store = call.service.store;
    const auto target = read_target(store, call.params, {}, call.checkpoint);
    const auto answer = target.answer(store, call.checkpoint);
    Json result;
    result["kernel"] = target.kernel->name();
    result["problem"] = target.problem;
    result["device"] = target.identity;
    result["params"] = params_json(target.kernel->params());
    result["default_config"] = target.default_config(call.checkpoint);
    result["metrics"] = target.metrics(stored_values(answer.config));
    result["answer"] = answer.json();
    result["race"] = nullptr;
    result["trials"] = Json::array();
    store.with_database([&](Sqlite& database) {
        auto row = find_problem_row(database, target.key());
        const bool has_trials = row && count_trials(database, *row) > 0;
        if (const auto earlier = has_trials ? std::nullopt : earlier_row(store, database, target)) {
            row = earlier->row;
            result["params"] = params_json(earlier->version->params());
            result["trials_of"] = store.catalog()->full_name(earlier->version);
        }
        if (!row) return;
        result["trials"] = stored_trials(database, *row);
        if (const auto race = newest_race(database, *row)) result["race"] = *race;
    });
    call.reply.result(result);
}

void pin_method(const Call& call) {
    auto& store = call.service.store;
    const auto target = read_target(store, call.params);
    const auto config = target.amended(target.answer(store), call.params.values("config"));
    const auto key = target.key();
    store.change_rows([&](Sqlite& database) {
        std::vector rows{problem_row(database, key)};
        for (const auto& trial : stored_trials(database, rows[0])) {
            if (trial.config != config || trial.status == Status::ok ||
                trial.status == Status::timeout ||
                !store.answers()->judge_stands(*target.kernel, target.identity, target.limits(),
                                               target.problem, trial.basis.judge))
                continue;
            throw InputError(fmt::format(
                "{} cannot be pinned: its Trial ended as `{}`; `ktune show` has the evidence",
                to_text(config), to_text(trial.status)));
        }
        // A pin holds under every driver and version of a built-in, so those made there must go.
        for (const auto& stored :
             rows_of(database, *store.catalog(), *target.kernel, key.device, key.problem)) {
            if (stored.hash != key.hash && !target.kernel->is_builtin()) continue;
            store_pin(database, stored.row, std::nullopt);
            rows.push_back(stored.row);
        }
        store_pin(database, rows[0], config);
        return rows;
    });
    call.reply.result_text(target.answer(store).text());
}

void forget_method(const Call& call) {
    auto& store = call.service.store;
    const auto kernel = read_kernel(store, call.params);
    const bool pins_alone = call.params.flag("pins");
    std::optional<DeviceIdentity> model;
    if (call.params.find("device") != nullptr)
        model = read_device(store, call.params, kernel).identity;
    std::optional<Problem> problem;
    if (const auto given = call.params.values("problem"); !given.empty())
        problem = kernel->canonical(given);

    const auto catalog = store.catalog();
    const bool is_earlier = !pins_alone && catalog->current(kernel) != kernel;
    const bool has_imports = !call.service.settings()->imports.empty();
    std::int64_t trials = 0;
    std::int64_t answers = 0;
    std::int64_t pins = 0;
    store.change_all([&](Sqlite& database) {
        for (const auto& stored : rows_of(database, *catalog, *kernel, model, problem)) {
            if (is_earlier && stored.hash != kernel->record().hash) continue;
            pins += stored.pin.has_value();
            if (pins_alone) {
                store_pin(database, stored.row, std::nullopt);
                continue;
            }
            trials += count_trials(database, stored.row);
            answers += stored.winner.has_value();
            if (has_imports) keep_forgotten(database, stored.row);
            remove_problem(database, stored.row);
        }
        if (!pins_alone && !model && !problem && kernel->record().kind == KernelKind::imported) {
            remove_kernel(database, kernel->name());
        }
    });
    refresh_size_models(call.service, kernel->name());
    call.service.scheduler.forget_misses();
    call.reply.result({{"trials", trials}, {"answers", answers}, {"pins", pins}});
}

}  // namespace ktune::service
