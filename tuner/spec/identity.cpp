#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/by_kind.hpp"
#include "tuner/base/error.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/body.hpp"

namespace ktune {
namespace {

/// Stored results are keyed by the text that is made here. A new key of the Spec may add to it only
/// where that key is used; any other change loses them all.
constexpr std::string_view identity_version = "ktune kernel 1";

using Described = std::vector<std::string>;

/// Joins the parts, each after its length, so that no two lists give the same text.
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

std::string flag_code(bool flag) {
    return flag ? "1" : "0";
}

/// The codes of this function and the next are frozen. A new kind takes a new code.
std::string compare_code(Check::Compare compare) {
    switch (compare) {
        case Check::Compare::each:
            return "0";
        case Check::Compare::sum:
            return "1";
        case Check::Compare::sorted:
            return "2";
    }
    throw Error("a way of comparing has no code");
}

std::string describe(const ArgumentEntry& argument) {
    return by_kind(
        argument,
        [](const NamedEntry& named) {
            return described({"0", describe(named.name), ""});
        },
        [](const CastEntry& cast) {
            return described({"1", describe(cast.type), describe(cast.lanes)});
        },
        [](const LocalEntry& local) {
            return described({"2", describe(local.size_bytes), ""});
        });
}

/// What a key that the first release lacked adds to a description: nothing, unless it is used.
std::string where_used(bool used, const Described& parts) {
    return used ? described(parts) : "";
}

std::string describe(const StructLayout& layout) {
    Described parts{"struct", layout.name, std::to_string(layout.size_bytes)};
    for (const auto& field : layout.fields) {
        parts.push_back(described({field.name, to_text(field.type), std::to_string(field.items()),
                                   std::to_string(field.offset_bytes)}));
    }
    return described(parts);
}

std::string describe(const BufferEntry& buffer) {
    Described fields{"fields"};
    for (const auto& field : buffer.fields) fields.push_back(describe(field));
    return described({"buffer", buffer.name, to_text(buffer.role), describe(buffer.type),
                      describe(buffer.size), flag_code(buffer.clear), describe(buffer.fill),
                      describe(buffer.range), describe(buffer.file), describe(buffer.expect),
                      describe(buffer.atol), describe(buffer.rtol), describe(buffer.mismatches),
                      describe(buffer.count), compare_code(buffer.compare)}) +
           where_used(!buffer.image.empty(), {"image", describe(buffer.image), buffer.channels}) +
           where_used(!buffer.symbol.empty(), {"symbol", buffer.symbol}) +
           where_used(!buffer.fields.empty(), fields) + where_used(buffer.same_bits, {"bytes"});
}

std::string describe(const SpecBody& body, const StepEntry& step) {
    Described macros;
    for (const auto& macro : step.macros)
        macros.push_back(described({macro.name, describe(macro.value), flag_code(macro.always)}));
    Described values{"template"};
    for (const auto& named : step.template_values) values.push_back(describe(named.value));
    Described arguments;
    for (const auto& argument : step.arguments) arguments.push_back(describe(argument));
    return described({step.kernel, body.sources[step.source].identity,
                      described_in_any_order(macros), describe(step.when), described(arguments),
                      describe(step.extent), flag_code(step.in_groups), describe(step.local)}) +
           where_used(body.language == Language::cuda,
                      {"cuda", describe(step.shared), described(values)}) +
           where_used(step.driver_local, {"driver_local"}) +
           where_used(!step.offset.empty(), {"offset", describe(step.offset)});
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
            described({"scalar", scalar.name, describe(scalar.type), describe(scalar.lanes)}) +
            where_used(!scalar.bytes.empty(), {"bytes", to_hex(scalar.bytes)}));
    for (const auto& [name, type] : body.structs) declared.push_back(describe(*type.layout));
    for (const auto& sampler : body.samplers) {
        declared.push_back(described({"sampler", sampler.name, sampler.address, sampler.filter,
                                      flag_code(sampler.normalized)}));
    }
    for (const auto& buffer : body.buffers) declared.push_back(describe(buffer));
    if (spec.samples > 0) declared.push_back(described({"samples", std::to_string(spec.samples)}));
    if (!spec.host.empty())
        declared.push_back(described({"host", content_hash(spec.files.texts.at(spec.host))}));
    return content_hash(described(
        {std::string(identity_version), flag_code(spec.check), flag_code(spec.cold_cache),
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
