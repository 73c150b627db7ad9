#include "clients/cli/local/frozen.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/c/resolver.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/local/worker.hpp"
#include "service/answers/read_target.hpp"
#include "service/facts/facts.hpp"
#include "tuner/base/json/reading.hpp"

namespace ktune::cli {
namespace {

/// Null where the facts do not tell. Throws what the daemon would for a kernel that they hold.
const service::Knowledge* facts_about(LocalRule& rule, const Json& params) try {
    return rule.get(params) ? rule.facts()->find(service::RequestFields(params)) : nullptr;
} catch (const InputError& error) {
    if (error.kind() != "unknown_kernel") throw;
    return nullptr;
}

/// The Spec with no results, on the snapshot's devices.
std::unique_ptr<const service::Knowledge> spec_alone(Snapshot& snapshot, Spec spec) {
    service::Catalog catalog;
    catalog.add(std::make_shared<const service::KnownKernel>(std::move(spec), KernelKind::spec));
    const auto* facts = snapshot.rule().facts();
    const auto devices =
        facts != nullptr ? *facts->devices() : reading_at(snapshot.text().origin(), [&] {
            return DeviceList{snapshot.text().devices().get<std::vector<Device>>()};
        });
    return std::make_unique<const service::Knowledge>(std::move(catalog),
                                                      std::make_shared<service::Answers>(),
                                                      std::make_shared<const DeviceList>(devices));
}

}  // namespace

std::optional<Json> frozen_answer(const Arguments& arguments, bool with_build) {
    const auto text = options_from_environment().snapshot;
    if (!text) return std::nullopt;
    if (!text->fault().empty()) {
        throw InputError(fmt::format("KTUNE_SNAPSHOT: {}: {}", text->origin(), text->fault()));
    }
    const auto& kernel = arguments.words.front();
    auto spec = local_spec(kernel);
    auto params = device_params(arguments);
    params["problem"] = read_problem(arguments);
    params.update(is_spec_path(kernel) ? Json{{"spec", spec.value().id}}
                                       : Json{{"kernel", kernel}});

    Snapshot snapshot(text);
    const auto served = snapshot.find(params);
    const bool is_miss = !served.error.empty();
    auto answer = Json::parse(served.json);
    if (!is_miss && !with_build) return answer;

    const auto* known = facts_about(snapshot.rule(), params);
    if (known == nullptr && !spec) {
        if (!is_miss) return answer;
        throw InputError(served.error + "; to get a Spec's default, name its .toml file",
                         "unknown_kernel");
    }
    const auto alone = known == nullptr ? spec_alone(snapshot, std::move(*spec)) : nullptr;
    if (alone) known = alone.get();
    const auto target = read_target(*known, service::RequestFields(params));
    if (is_miss) {
        auto fallback = target.answer(*known);
        fallback.warn(fmt::format("This is the default Config ({}).", served.error));
        answer = fallback.json();
    }
    if (with_build && target.kernel->has_spec())
        answer["build"] = target.build(answer.at("config").get<Config>());
    return answer;
}

Spec find_spec_to_plan(const std::string& kernel) {
    if (auto spec = local_spec(kernel)) return *spec;
    auto options = options_from_environment();
    if (!options.snapshot || !options.snapshot->is_bundle()) return find_spec(kernel);
    return parse_spec(Resolver(std::move(options)).call("source", {{"kernel", kernel}}));
}

}  // namespace ktune::cli
