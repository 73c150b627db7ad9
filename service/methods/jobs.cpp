#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "service/answers/carry.hpp"
#include "service/jobs/miss.hpp"
#include "service/methods/methods.hpp"
#include "service/methods/read_range.hpp"

namespace ktune::service {
namespace {

/// A Job's results are filed under a driver version, so the list of devices must be this fresh.
constexpr double rescan_for_job_s = 60;
constexpr std::int64_t most_shards = 100'000;
constexpr std::size_t most_entrants = 1000;
constexpr double longest_time_limit_s = 1e8;

void refresh_devices(Service& service) {
    service.scanner.request(service.store.devices()->present.empty() ? 0 : rescan_for_job_s);
    service.scanner.wait();
}

std::optional<double> read_time_limit(const RequestFields& params, const char* name) {
    const auto time_s = params.positive(name);
    if (time_s > longest_time_limit_s) RequestFields::refuse(name, "at most three years");
    return time_s;
}

Shard read_shard(const RequestFields& params) {
    const auto* shard = params.array("shard");
    if (shard == nullptr) return {};
    const auto is_whole = [](const Json& part) {
        return part.is_number_unsigned() && part <= most_shards;
    };
    if (shard->size() != 2 || !std::ranges::all_of(*shard, is_whole) ||
        (*shard)[0] >= (*shard)[1]) {
        RequestFields::refuse("shard",
                              fmt::format("[index, count], with index < count <= {}", most_shards));
    }
    return {(*shard)[0], (*shard)[1]};
}

std::vector<Config> read_entrants(const RequestFields& params) {
    const auto* entrants = params.array("entrants");
    if (entrants == nullptr) return {};
    if (entrants->size() > most_entrants || !std::ranges::all_of(*entrants, &Json::is_object)) {
        RequestFields::refuse("entrants",
                              fmt::format("a list of {} Configs at most", most_entrants));
    }
    return entrants->get<std::vector<Config>>();
}

std::vector<Trial> read_known(const RequestFields& params) {
    const auto* entries = params.array("known");
    if (entries == nullptr) return {};
    std::vector<Trial> known;
    known.reserve(entries->size());
    for (const auto& entry : *entries) {
        if (!entry.is_object()) RequestFields::refuse("known", "a list of objects");
        const RequestFields fields(entry);
        const auto time_us = fields.positive("time_us");
        known.push_back({.config = fields.values("config"),
                         .status = time_us ? Status::ok : Status::launch_failed,
                         .time_us = time_us.value_or(0)});
    }
    return known;
}

JobOrder read_job_order(const Target& target, const RequestFields& params, bool fresh) {
    auto order = plain_order(target);
    const auto search = read_search(params);
    order.strategy = search.strategy;
    order.seed = search.seed;
    order.budget_trials = search.budget;
    order.budget_s = read_time_limit(params, "budget_s");
    order.timeout_s = read_time_limit(params, "timeout_s");
    order.build_timeout_s = read_time_limit(params, "build_timeout_s");
    order.shard = read_shard(params);
    order.entrants = read_entrants(params);
    order.known = read_known(params);
    order.fresh = fresh;
    return order;
}

JobOrder range_order(const Call& call, const KernelPointer& kernel, SizeRange range, bool fresh) {
    const auto& params = call.params;
    if (fresh) {
        throw InputError(
            "a range cannot be retuned; `tune` carries it on, and `retune KERNEL --all` "
            "measures its Problems afresh");
    }
    if (call.service.store.catalog()->current(kernel) != kernel) {
        throw InputError(fmt::format(
            "a range tunes today's code, whose results serve earlier releases too; name it as {}",
            kernel->name()));
    }
    auto given = params.values("problem");
    if (given.contains("data") || !params.values("inputs").empty() ||
        !params.values("expect").empty() || !kernel->spec()->files.data.empty()) {
        throw InputError("data from files has one size, so it cannot be tuned over a range",
                         "bad_problem");
    }
    auto target = read_device(call.service.store, params, kernel);
    target.problem = given;
    for (const auto& [name, least] : range.least)
        target.problem[name] = fmt::format("{}..{}", least.text(), range.most.at(name).text());
    auto order = read_job_order(target, params, false);
    if (order.shard.count > 1 || !order.entrants.empty())
        throw InputError("a range is tuned by one daemon, so it takes no shard and no entrants");
    if (!order.known.empty()) throw InputError("`known` is for one Problem, and not for a range");
    if (!order.budget_s && !order.budget_trials) order.budget_s = default_range_budget_s;
    order.range = std::move(range);
    return order;
}

JobOrder problem_order(const Call& call, bool fresh) {
    auto& service = call.service;
    Inputs inputs;
    for (const auto& [buffer, hash] : call.params.values("inputs")) {
        inputs[buffer] = uploaded_file(service.home.data(), hash.text());
    }
    for (const auto& [buffer, hash] : call.params.values("expect")) {
        inputs[std::string(expected_prefix) + buffer] =
            uploaded_file(service.home.data(), hash.text());
    }
    const auto target = read_target(service.store, call.params, inputs);
    const auto& spec = *target.kernel->spec();
    if (!inputs.empty() && !target.problem.contains("data")) {
        throw InputError(
            "results on your own data are kept apart under a label; add data=LABEL to the Problem",
            "bad_problem");
    }
    auto order = read_job_order(target, call.params, fresh);
    for (const auto& [buffer, file] : inputs) order.inputs[buffer] = file.hash;
    // A caller that detaches should hear of these too.
    require_fit(spec, target.problem, *target.limits());
    std::ignore = target.default_config();
    return order;
}

void start_job(const Call& call, bool fresh) {
    auto& service = call.service;
    refresh_devices(service);
    const auto kernel = read_kernel(service.store, call.params);
    auto range = read_range(*kernel, call.params.values("problem"));
    auto order =
        range ? range_order(call, kernel, std::move(*range), fresh) : problem_order(call, fresh);
    const bool detach = call.params.flag("detach");
    const bool with_progress = call.params.flag("progress");
    const auto job = service.scheduler.submit(std::move(order));
    if (detach && job->state() != Job::State::failed) return call.reply.result(job->status());
    job->watch(call.reply, with_progress);
}

void retune_stored(const Call& call) {
    auto& service = call.service;
    service.scanner.request(0);
    service.scanner.wait();
    const bool stale_alone = call.params.flag("stale");
    const auto problem = call.params.values("problem");
    auto& store = service.store;
    const auto filter = read_filter(store, call.params);
    const auto devices = store.devices();
    std::vector<JobOrder> orders;
    for (const auto& kernel : filter.versions) {
        // An imported Spec runs only when somebody names it.
        const bool unasked = kernel->record().kind == KernelKind::imported && !filter.kernel;
        if (!kernel->has_spec() || unasked) continue;
        std::map<std::pair<std::size_t, Problem>, InputHashes> won;
        store.with_database([&](Sqlite& database) {
            each_stored_problem(database, {.kernel = kernel->name()}, [&](StoredProblem&& stored) {
                const auto index = devices->index_of_model(stored.device);
                if (!index || !filter.takes(stored.device)) return;
                const auto own =
                    carried_problem(*store.catalog(), *kernel, stored.hash, stored.problem);
                if (!stored.winner || !own) return;
                won[{*index, stored_values(*own)}] = stored_inputs(database, stored.row);
            });
        });
        for (const auto& [key, inputs] : won) {
            const auto target =
                make_target(store, kernel, devices->present[key.first].identity, key.second);
            if (!problem.empty() && target.problem != kernel->canonical(problem)) continue;
            const auto served =
                store.answers()->exact(*kernel, target.identity, target.limits(), target.problem);
            if (stale_alone && served && served->source != Source::stale) continue;
            orders.push_back(read_job_order(target, call.params, true));
            orders.back().inputs = inputs;
        }
    }
    auto jobs = Json::array();
    for (auto& order : orders) jobs.push_back(service.scheduler.submit(std::move(order))->status());
    call.reply.result({{"jobs", jobs}});
}

void set_paused(const Call& call, bool paused) {
    call.service.scheduler.set_paused(paused);
    call.reply.result({{"paused", paused}});
}

}  // namespace

void tune_method(const Call& call) {
    start_job(call, false);
}

void retune_method(const Call& call) {
    const auto& params = call.params;
    const bool named = params.find("kernel") != nullptr || params.find("spec") != nullptr;
    named && !params.flag("all") && !params.flag("stale") ? start_job(call, true)
                                                          : retune_stored(call);
}

void jobs_method(const Call& call) {
    auto jobs = Json::array();
    for (const auto& job : call.service.scheduler.jobs()) jobs.push_back(job->status());
    call.reply.result({{"jobs", jobs}});
}

void watch_method(const Call& call) {
    call.service.scheduler.find(call.params.required_whole("job"))->watch(call.reply, true);
}

void cancel_method(const Call& call) {
    const auto job = call.service.scheduler.find(call.params.required_whole("job"));
    call.service.scheduler.cancel(job);
    job->report_end(call.reply);
}

void pause_method(const Call& call) {
    set_paused(call, true);
}

void resume_method(const Call& call) {
    set_paused(call, false);
}

}  // namespace ktune::service
