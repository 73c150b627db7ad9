#include "tuner/spec/explain/own_build.hpp"

#include <algorithm>

#include "tuner/spec/programs.hpp"

namespace ktune {
namespace {

/// Whether `define = false` keeps a param from a source in which its name means something else.
bool is_kept_out(const SpecBody& body, const std::string& param) {
    return std::ranges::any_of(body.launches, [&](const LaunchEntry& launch) {
        return std::ranges::any_of(launch.steps, [&](const StepEntry& step) {
            return body.sources[step.source].names.contains(param) &&
                   std::ranges::count(step.macros, param, &MacroEntry::name) == 0;
        });
    });
}

}  // namespace

OwnBuild own_build(const Config& config) {
    OwnBuild build;
    for (const auto& [name, value] : config) {
        build.defines[name] = macro_text(value);
        const auto flag = name + '_' + value.text();
        if (value.is_string() && is_name(flag)) build.defines[flag] = "1";
    }
    return build;
}

OwnBuild own_build(const Spec& spec, const Problem& problem, const Device& device,
                   const Config& config) {
    const SpecScope scope(spec, problem, device, config);
    OwnBuild build{.options = ProgramMaker(scope).options()};
    for (const auto& program : make_plan(spec, problem, device, config).programs) {
        for (const auto& [name, value] : program.defines) {
            if (build.defines.emplace(name, value).first->second != value)
                build.varying.insert(name);
        }
    }
    for (const auto& name : build.varying) build.defines.erase(name);
    auto params = config;
    std::erase_if(params, [&](const auto& param) { return is_kept_out(*spec.body, param.first); });
    build.defines.merge(own_build(params).defines);
    return build;
}

}  // namespace ktune
