#include "tuner/spec/layout_probe.hpp"

#include <fmt/core.h>
#include <tuple>

#include <algorithm>
#include <set>
#include <utility>

#include "tuner/base/by_kind.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/programs.hpp"
#include "tuner/spec/scope.hpp"
#include "tuner/spec/sources/declaration.hpp"

namespace ktune {
namespace {

/// What `__builtin_classify_type` gives. A compiler that lacks it tells the probe `unknown`.
enum TypeClass : std::uint32_t { unknown_class = 0, real_class = 8, record_class = 12 };

/// The whole has a class and a size. A field has an offset, a size and a class.
constexpr std::size_t whole_facts = 2;
constexpr std::size_t field_facts = 3;

constexpr std::string_view probe_text = R"(
#ifdef __clang__
#define ktune_class(ktune_x) __builtin_classify_type(ktune_x)
#else
#define ktune_class(ktune_x) 0
#endif
__kernel void ktune_layout(__global uint* ktune_found) {{
    __global {0}* ktune_it = (__global {0}*)ktune_found;
    *ktune_found++ = ktune_class(*ktune_it);
    *ktune_found++ = sizeof(*ktune_it);
{1}}}
)";

/// The last item of an array tells of its length too, by its offset.
std::string last_item(const FieldColumn& field) {
    return field_at(*field.element.layout, field.offsets_bytes.back());
}

Plan probe_plan(Program program, const std::string& source_type,
                const std::vector<FieldColumn>& fields) {
    std::string lines;
    for (const auto& field : fields) {
        lines += fmt::format(
            "    *ktune_found++ = (__global char*)&{0} - (__global char*)ktune_it;\n"
            "    *ktune_found++ = sizeof({0});\n"
            "    *ktune_found++ = ktune_class({0});\n",
            "(*ktune_it)" + last_item(field));
    }
    program.source += fmt::format(probe_text, source_type, lines);
    const std::int64_t facts = whole_facts + field_facts * fields.size();
    return {
        .programs = {std::move(program)},
        .buffers = {{"layout", Role::out, parse_type("uint"), facts}},
        .launches = {{.kernel = "ktune_layout", .arguments = {BufferArgument{0}}, .global = {1}}}};
}

/// The type is that of the kernel's own parameter, and the facts are a template's arguments.
constexpr std::string_view cuda_probe_text = R"(
template <class ktune_T> struct ktune_held { typedef ktune_T ktune_type; };
template <class ktune_T> struct ktune_held<ktune_T*> { typedef ktune_T ktune_type; };
template <int ktune_n, class ktune_F> struct ktune_nth;
template <int ktune_n, class ktune_A, class... ktune_R>
struct ktune_nth<ktune_n, void(ktune_A, ktune_R...)> : ktune_nth<ktune_n - 1, void(ktune_R...)> {};
template <class ktune_A, class... ktune_R>
struct ktune_nth<0, void(ktune_A, ktune_R...)> : ktune_held<ktune_A> {};
template <class ktune_T> char (&ktune_class(const volatile ktune_T&))[__is_class(ktune_T) ? 12 : 1];
char (&ktune_class(const volatile float&))[8];
char (&ktune_class(const volatile double&))[8];
template <unsigned... ktune_facts> __global__ void ktune_layout(unsigned* ktune_found) {
    const unsigned ktune_all[] = {ktune_facts...};
    for (const unsigned ktune_fact : ktune_all) *ktune_found++ = ktune_fact;
}
)";

Plan cuda_probe_plan(Program program, const std::string& kernel, std::size_t argument,
                     const std::vector<FieldColumn>& fields) {
    program.source += cuda_probe_text;
    program.source += fmt::format(
        "#define ktune_it (*(ktune_nth<{}, decltype({})>::ktune_type*)0)\n", argument, kernel);
    std::string name = "ktune_layout<sizeof(ktune_class(ktune_it)), sizeof(ktune_it)";
    for (const auto& field : fields) {
        name += fmt::format(", __INTADDR__(&{0}), sizeof({0}), sizeof(ktune_class({0}))",
                            "ktune_it" + last_item(field));
    }
    program.names = {name + '>'};
    const std::int64_t facts = whole_facts + field_facts * fields.size();
    return {.programs = {program},
            .buffers = {{"layout", Role::out, parse_type("uint"), facts}},
            .launches = {{.kernel = program.names[0],
                          .arguments = {BufferArgument{0}},
                          .global = {1},
                          .local = {1}}},
            .language = Language::cuda};
}

/// The structs and raw bytes that an argument may be.
std::vector<Type> structs_passed(const SpecScope& scope, const ArgumentEntry& argument) {
    const auto& body = scope.body();
    std::vector<Type> types;
    const auto add = [&](const Formula& type) {
        const auto word = type.expr.reads().empty() ? scope.value(type).text() : "";
        if (body.structs.contains(word)) types.push_back(body.structs.at(word));
    };
    const auto add_named = [&](const NamedEntry& named) {
        for (const auto& branch : named.name.expr.branches()) {
            const auto name = branch.evaluate({}).text();
            if (const auto buffer = place_of(body.buffers, name)) add(body.buffers[*buffer].type);
            const auto scalar = place_of(body.scalars, name);
            if (!scalar) continue;
            const auto& entry = body.scalars[*scalar];
            if (!entry.bytes.empty()) types.push_back(raw_bytes_type(entry.bytes.size()));
            add(entry.type);
        }
    };
    by_kind(
        argument, add_named, [&](const CastEntry& cast) { add(cast.type); },
        [](const LocalEntry&) {});
    return types;
}

LayoutProbe make_probe(const SpecScope& scope, const StepEntry& step, std::size_t argument,
                       std::string source_type, const Type& type) {
    LayoutProbe probe{.place = step.place, .source_type = std::move(source_type), .type = type};
    const auto& names = scope.body().sources[step.source].names;
    for (const auto& field : has_fields(type) ? columns_of(type) : std::vector<FieldColumn>()) {
        const auto is_known = [&](std::string_view word) {
            return word == "." || names.contains(word);
        };
        if (std::ranges::all_of(code_tokens(field.path), is_known)) probe.fields.push_back(field);
    }
    const auto declared = find_plain_structs(scope.body().sources[step.source].text);
    if (declared.contains(probe.source_type)) probe.declared = declared.at(probe.source_type);
    std::vector<Program> programs;
    ProgramMaker maker(scope);
    const auto place = maker.place_in(programs, step);
    const auto plan_for = [&](const std::vector<FieldColumn>& fields) {
        return scope.body().language == Language::cuda
                   ? cuda_probe_plan(programs[place], maker.kernel_of(step), argument, fields)
                   : probe_plan(programs[place], probe.source_type, fields);
    };
    if (!probe.fields.empty()) probe.plans.push_back(plan_for(probe.fields));
    probe.plans.push_back(plan_for({}));
    return probe;
}

std::string field_mismatch(const FieldColumn& field, std::span<const std::uint32_t> found) {
    const auto name = last_item(field).substr(1);
    const bool is_real = field.type.kind == Type::Kind::floating;
    if (found[0] != field.offsets_bytes.back()) {
        return fmt::format("{} is at byte {} in the Spec, and at byte {} in the source", name,
                           field.offsets_bytes.back(), found[0]);
    }
    if (found[1] != field.type.size_bytes()) {
        return fmt::format("{} has {} bytes in the Spec, and {} in the source", name,
                           field.type.size_bytes(), found[1]);
    }
    if (found[2] != unknown_class && found[2] <= real_class && field.type.lanes == 1 &&
        is_real != (found[2] == real_class)) {
        return fmt::format("{} is {} in the Spec, and {} in the source", name, to_text(field.type),
                           is_real ? "an integer" : "a float");
    }
    return {};
}

/// Finds what no name shows: a field of the source that the Spec takes for padding, and so never
/// compares, or an integer that it compares with a float's tolerance.
std::string unchecked_field(const Type& own, const Type& declared) {
    std::vector<std::optional<Type::Kind>> kinds(own.size_bytes());
    for (const auto& lane : lanes_of(own))
        std::ranges::fill(std::span(kinds).subspan(lane.offset_bytes, lane.type.lane_bytes),
                          lane.type.kind);
    for (const auto& lane : lanes_of(declared)) {
        const auto name = field_at(*declared.layout, lane.offset_bytes).substr(1);
        for (const auto kind : std::span(kinds).subspan(lane.offset_bytes, lane.type.lane_bytes)) {
            if (!kind) return fmt::format("the Spec has padding where the source has {}", name);
            if (kind == Type::Kind::floating && lane.type.kind != Type::Kind::floating)
                return fmt::format("the Spec has a float where the source has the integer {}",
                                   name);
        }
    }
    return {};
}

}  // namespace

std::vector<LayoutProbe> make_layout_probes(const SpecScope& scope) {
    const auto& body = scope.body();
    std::vector<LayoutProbe> probes;
    std::set<std::tuple<std::string, std::string, std::size_t>> asked;
    const auto add_step = [&](const StepEntry& step) {
        for (std::size_t i = 0; i < step.arguments.size(); ++i) {
            for (const auto& type : structs_passed(scope, step.arguments[i])) {
                if (body.language == Language::cuda) {
                    const auto word = fmt::format("argument {}", i + 1);
                    if (has_fields(type) && asked.emplace(step.kernel, to_text(type), i).second)
                        probes.push_back(make_probe(scope, step, i, word, type));
                    continue;
                }
                // Where a macro hides the signature, the source may still share the struct's name.
                const auto word =
                    step.argument_types.empty() ? to_text(type) : step.argument_types[i];
                const bool is_named =
                    !step.argument_types.empty() ||
                    (has_fields(type) && body.sources[step.source].names.contains(word));
                if (is_named && !find_type(word) && word != "void" &&
                    asked.emplace(word, to_text(type), type.size_bytes()).second)
                    probes.push_back(make_probe(scope, step, i, word, type));
            }
        }
    };
    for (const auto* launches : {&body.launches, &body.setups, &body.references}) {
        for (const auto& launch : *launches) std::ranges::for_each(launch.steps, add_step);
    }
    return probes;
}

void require_layout(const LayoutProbe& probe, std::span<const std::uint32_t> found) {
    // A kernel may take structs through a pointer to bytes or words, under a name of its own.
    if (has_fields(probe.type) && found[0] != unknown_class && found[0] != record_class) return;
    std::string mismatch;
    for (std::size_t i = 0; whole_facts + i * field_facts < found.size() && mismatch.empty(); ++i)
        mismatch = field_mismatch(probe.fields[i], found.subspan(whole_facts + i * field_facts));
    if (mismatch.empty() && found[1] != probe.type.size_bytes()) {
        mismatch = fmt::format("it has {} bytes in the Spec, and {} in the source",
                               probe.type.size_bytes(), found[1]);
    }
    if (mismatch.empty() && has_fields(probe.type) && probe.declared &&
        probe.declared->size_bytes() == found[1])
        mismatch = unchecked_field(probe.type, *probe.declared);
    if (mismatch.empty()) return;
    if (!has_fields(probe.type)) {
        throw SpecError(probe.place,
                        fmt::format("the kernel's {} has {} bytes, and is given {}",
                                    probe.source_type, found[1], probe.type.size_bytes()));
    }
    throw SpecError(probe.place,
                    fmt::format("the struct {} is not laid out as the kernel's {}: {}; list the "
                                "source's fields in order, with its `packed` or `align`",
                                to_text(probe.type), probe.source_type, mismatch));
}

}  // namespace ktune
