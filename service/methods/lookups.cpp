#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "service/methods/methods.hpp"
#include "service/protocol/environment.hpp"
#include "tuner/spec/explain/sized_plan.hpp"

namespace ktune::service {
namespace {

/// A program that names a device which the daemon does not see may have a newer driver.
constexpr double rescan_for_stranger_s = 30;

Answer look_up(const Call& call, const Target& target) {
    auto& service = call.service;
    const bool stranger = !target.index && !target.identity.platform.empty();
    service.scanner.request(stranger ? rescan_for_stranger_s : service.settings()->rescan_s);
    auto answer = target.answer(service.store, call.checkpoint);
    ++service.lookups.at(static_cast<std::size_t>(answer.source));
    service.misses += answer.miss;
    service.scheduler.note_lookup(target, answer, call.params.flag("queue", true));
    return answer;
}

}  // namespace

void hello_method(const Call& call) {
    call.reply.result({{"version", KTUNE_VERSION},
                       {"protocol", protocol_version},
                       {"pid", getpid()},
                       {"trusted", call.peer->trusted},
                       {"python", call.service.settings()->python},
                       {"environment", device_environment()}});
}

void get_method(const Call& call) {
    const auto target = read_target(call.service.store, call.params, {}, call.checkpoint);
    const auto answer = look_up(call, target);
    if (!call.params.flag("build") || !target.kernel->has_spec())
        return call.reply.result_text(answer.text());
    auto result = answer.json();
    result["build"] = target.build(result.at("config").get<Config>());
    call.reply.result(result);
}

void plan_method(const Call& call) {
    const auto target = read_target(call.service.store, call.params, {}, call.checkpoint);
    const auto& spec = *target.kernel->spec();
    auto answer = look_up(call, target);
    const auto config = target.amended(answer, call.params.values("config"));
    if (auto text = stored_text(config); text != answer.config) {
        answer = {answer.kernel, answer.problem, Source::pinned, std::move(text)};
    }
    auto result = answer.json();
    result["plan"] = sized_plan(spec, target.problem, *target.limits(), config);
    call.reply.result(result);
}

void devices_method(const Call& call) {
    auto& service = call.service;
    if (call.params.flag("refresh"))
        service.scanner.request(call.peer->trusted ? 0 : rescan_for_stranger_s);
    service.scanner.wait();
    const auto devices = service.store.devices();
    devices->require_any();
    call.reply.result({{"devices", devices->rows()}});
}

void status_method(const Call& call) {
    auto& service = call.service;
    const auto catalog = service.store.catalog();
    std::int64_t answers = 0;
    std::int64_t compared = 0;
    double log_speedups = 0;
    const auto tally = [&](const Target&, const Answer& answer) {
        ++answers;
        const auto& measured = answer.measured;
        if (!measured || !measured->default_time_us) return;
        ++compared;
        log_speedups += std::log(*measured->default_time_us / measured->time_us);
    };
    for (const auto& [name, kernel] : catalog->latest()) {
        each_answer_of_name(service.store, kernel, tally);
    }
    Json result;
    result["version"] = KTUNE_VERSION;
    result["pid"] = getpid();
    result["uptime_s"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - service.start).count();
    result["socket"] = service.home.socket.string();
    result["database"] = service.home.database().string();
    result["paused"] = service.scheduler.paused();
    result["answers"] = answers;
    result["speedup"] = compared > 0 ? Json(std::exp(log_speedups / compared)) : Json();
    const std::int64_t misses = service.misses;
    std::int64_t lookups = 0;
    for (std::size_t source = 0; source < service.lookups.size(); ++source) {
        const std::int64_t count = service.lookups[source];
        result["lookups"][source_word(static_cast<Source>(source))] = count;
        lookups += count;
    }
    result["hits"] = lookups - misses;
    result["misses"] = misses;
    result["jobs"] = Json::array();
    for (const auto& job : service.scheduler.jobs()) {
        if (!job->ended()) result["jobs"].push_back(job->status());
    }
    call.reply.result(result);
}

void stop_method(const Call& call) {
    call.reply.result({{"pid", getpid()}});
    call.service.stop();
}

}  // namespace ktune::service
