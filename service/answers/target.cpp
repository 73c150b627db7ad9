#include "service/answers/target.hpp"

#include <nlohmann/json.hpp>

#include "service/answers/named_version.hpp"
#include "tuner/spec/explain/own_build.hpp"

namespace ktune::service {
void aim_at_identity(Target& target, DeviceIdentity identity) {
    target.identity = std::move(identity);
    const auto& present = target.devices->present;
    const auto found = std::ranges::find(present, target.identity, &Device::identity);
    if (found != present.end()) target.index = found - present.begin();
}

ResultKey Target::key() const {
    return {kernel->name(), kernel->record().hash, identity, problem};
}

Answer Target::answer(const Knowledge& known, const Checkpoint& checkpoint) const {
    return known.answers()->answer(*kernel, identity, limits(), problem, checkpoint);
}

Config Target::amended(const Answer& answer, const Config& changes) const {
    auto config = stored_values(answer.config);
    for (const auto& [name, value] : changes) config[name] = value;
    if (const auto reason = objection(domain(), config)) throw InputError(*reason);
    return config;
}

Json Target::build(const Config& config) const {
    const auto& spec = *kernel->spec();
    const auto own = own_build(spec, problem, *limits(), config);
    return {{"defines", own.defines},
            {"options", own.options},
            {"varying", own.varying},
            {"obstacle", spec.warning}};
}

Json Target::metrics(const Config& config) const {
    if (!kernel->has_spec() || limits() == nullptr) return Json::object();
    try {
        return make_metrics(*kernel->spec(), problem, *limits(), config);
    } catch (const InputError&) {
        return Json::object();
    }
}

void each_exact_answer(const Knowledge& known, const KernelPointer& kernel,
                       const std::function<void(const Target&, const Answer&)>& visit) {
    const auto answers = known.answers();
    for (const auto& [identity, problems] : answers->problems(*kernel, *known.devices(), false)) {
        auto target = make_target(known, kernel, identity, {});
        for (const auto* problem : problems) {
            target.problem = stored_values(*problem);
            const auto answer = answers->exact(*kernel, identity, target.limits(), target.problem);
            if (answer) visit(target, *answer);
        }
    }
}

void each_answer_of_name(const Knowledge& known, const KernelPointer& named,
                         const std::function<void(const Target&, const Answer&)>& visit) {
    const auto answers = known.answers();
    const auto catalog = known.catalog();
    for (const auto& version : catalog->answering(named)) {
        each_exact_answer(known, version, [&](const Target& target, const Answer& answer) {
            const auto meant =
                version_meant(*answers, *catalog, named, target.identity, target.problem);
            if (meant->record().hash == version->record().hash) visit(target, answer);
        });
    }
}

Target make_target(const Knowledge& known, KernelPointer kernel, DeviceIdentity identity,
                   Problem problem) {
    Target target{
        .kernel = std::move(kernel), .devices = known.devices(), .problem = std::move(problem)};
    aim_at_identity(target, std::move(identity));
    return target;
}

}  // namespace ktune::service
