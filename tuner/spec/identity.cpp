#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/hash.hpp"
#include "tuner/spec/body.hpp"

namespace ktune {
namespace {

/// Stored results are keyed by the text that is made here. A new key of the Spec may add to it only
/// where that key is used; any other change loses them all.
constexpr std::string_view identity_version = "ktune kernel 1";

using Described = std::vector<std::string>;

/// Each part with its length, so that no two lists give the same text.
std::string described(const Described& parts) {
    std::string text;
    for (const auto& part : parts) text += fmt::format("{}:{}", part.size(), part);
    return text;
}

std::string described_in_any_order(Described parts) {
    std::ranges::sort(parts);
    return described(parts);
}

std::string describe(const Formula& formula) {
    return formula.expr.fingerprint();
}
std::string describe(const std::optional<Formula>& formula) {
    return formula ? describe(*formula) : "";
}
std::string describe(const std::optional<FixedData>& data) {
    return data ? data->file.hash : "";
}

std::string describe(const std::vector<Formula>& formulas) {
    Described parts;
    for (const auto& formula : formulas) parts.push_back(describe(formula));
    return described(parts);
}

template <class Enum>
std::string numbered(Enum value) {
    return std::to_string(static_cast<int>(value));
}

std::string describe(const BufferEntry& buffer) {
    return described({"buffer", buffer.name, to_text(buffer.role), describe(buffer.type),
                      describe(buffer.size), numbered(buffer.clear), describe(buffer.fill),
                      describe(buffer.range), describe(buffer.file), describe(buffer.expect),
                      describe(buffer.atol), describe(buffer.rtol), describe(buffer.mismatches),
                      describe(buffer.count), numbered(buffer.compare)});
}

std::string describe(const SpecBody& body, const StepEntry& step) {
    Described macros;
    for (const auto& macro : step.macros)
        macros.push_back(described({macro.name, describe(macro.value), numbered(macro.always)}));
    Described arguments;
    for (const auto& argument : step.arguments) {
        arguments.push_back(described(
            {numbered(argument.kind), describe(argument.value), describe(argument.lanes)}));
    }
    return described({step.kernel, body.sources[step.source].identity,
                      described_in_any_order(macros), describe(step.when), described(arguments),
                      describe(step.extent), numbered(step.in_groups), describe(step.local)});
}

std::string describe(const SpecBody& body, const std::vector<LaunchEntry>& launches) {
    Described parts;
    for (const auto& launch : launches) {
        Described own{describe(launch.when), describe(launch.repeat)};
        for (const auto& step : launch.steps) own.push_back(describe(body, step));
        parts.push_back(described(own));
    }
    return described(parts);
}

}  // namespace

std::string kernel_hash(const Spec& spec) {
    const auto& body = *spec.body;
    Described declared;
    for (const auto& key : spec.problem)
        declared.push_back(described({key.choices.empty() ? "size" : "choice", key.name}));
    for (const auto& param : spec.params) declared.push_back(described({"param", param.name}));
    for (const auto& scalar : body.scalars)
        declared.push_back(
            described({"scalar", scalar.name, describe(scalar.type), describe(scalar.lanes)}));
    for (const auto& buffer : body.buffers) declared.push_back(describe(buffer));
    return content_hash(described(
        {std::string(identity_version), numbered(spec.check), numbered(spec.cold_cache),
         described_in_any_order(declared), describe(body.options), describe(body, body.setups),
         describe(body, body.launches), describe(body, body.references)}));
}

std::string files_hash(const SpecFiles& files) {
    Described parts{files.main};
    for (const auto& [key, text] : files.texts)
        parts.push_back(described({key, content_hash(text)}));
    for (const auto& [key, file] : files.data) parts.push_back(described({key, file.hash}));
    return content_hash(described(parts));
}

}  // namespace ktune
