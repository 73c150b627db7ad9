#include "tuner/draft/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tuner/base/file.hpp"
#include "tuner/draft/buffer_size.hpp"
#include "tuner/draft/grid.hpp"
#include "tuner/draft/launch_shape.hpp"
#include "tuner/draft/macro_tables.hpp"
#include "tuner/draft/questions.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

using ArgumentKind = TypedArgument::Kind;

/// Placeholders. A size's goes by how many sizes are multiplied.
constexpr std::array<std::int64_t, 3> draft_sizes{1 << 20, 512, 64};
constexpr std::int64_t draft_loop_count = 16;

bool is_whole_number(const Type& type) {
    return type.kind != Type::Kind::floating && type.lanes == 1 && !type.layout;
}

/// Such numbers are seldom pixels or text, and often indices.
bool may_hold_indices(const Type& type) {
    return type.kind != Type::Kind::floating && type.lane_bytes >= 4;
}

void ask_for_values(TomlWriter& table, const std::vector<std::string>& names) {
    if (names.empty()) return;
    add_question(table, fmt::format("what does your program pass as {}? The source cannot tell",
                                    fmt::join(names, ", ")));
}

class Drafter {
public:
    explicit Drafter(const KernelFacts& facts)
        : facts_(facts), taken_(facts.arguments.struct_names) {
        read_body();
        grid_ = read_grid(facts, use_, wholes_);
        complete_grid();
        macros_ = write_macros(facts, grid_, problem_);
        for (const auto& argument : facts.arguments.list) {
            if (argument.kind == ArgumentKind::pointer) add_buffer(argument);
            if (argument.kind == ArgumentKind::image) add_image(argument);
        }
        for (const auto& symbol : facts.symbols) add_symbol(symbol);
        if (!images_.empty()) {
            add_question(buffers_,
                         fmt::format("which extent, channels and type does your program give {}? "
                                     "A source does not state those of an image",
                                     fmt::join(images_, ", ")));
        }
        add_sizes();
        add_launch();
    }

    /// `spec` has the name and the sources.
    Draft finish(TomlWriter spec, bool is_chosen) {
        spec.comment("What a Config must satisfy, as in [\"a * b <= 256\"].");
        spec.set("constraints", constraints_);
        if (!has_output_) {
            add_question(spec,
                         "the kernel seems to write no buffer; give one the role out, and "
                         "remove the next line");
            spec.set("check", false);
        }
        if (!is_chosen && facts_.kernels.size() > 1) {
            add_question(launch_,
                         fmt::format("this launches the first of {} kernels; add a [[launch]] "
                                     "for each that follows it, or pick one with --kernel",
                                     facts_.kernels.size()));
            launch_.comment(fmt::format("The kernels are {}.", fmt::join(facts_.kernels, ", ")));
        }
        const auto tables = spec.text() + problem_.text() + macros_.params.text() +
                            macros_.defines.text() + scalars_.text() + buffers_.text() +
                            launch_.text();
        // Where all else is known and no test reads them, floats change neither the work nor its
        // check.
        if (use_.has_other_tests || facts_.functions.size() > 1 || !others_.empty() ||
            !open_questions(tables).empty())
            others_.insert(others_.end(), floats_.begin(), floats_.end());
        ask_for_values(scalars_, others_);
        spec.add_table(
            "[problem]", problem_,
            "What the caller has. A number is a size, with its default, and a list is a choice.");
        spec.add_table("[params]", macros_.params,
                       "What is tuned. The first value is the default.");
        spec.add_table("[defines]", macros_.defines, "Macros that are not tuned.");
        spec.add_table("[structs]", facts_.arguments.structs,
                       "As the device's compiler lays them out.");
        spec.add_table("[samplers]", samplers_);
        spec.add_table("[scalars]", scalars_, "Arguments that a caller may set at each launch.");
        spec.add_table(
            "[buffers]", buffers_,
            "Inputs get random values. Outputs are compared with those of the default Config.");
        spec.add_table(
            "[[launch]]", launch_,
            "A [[reference]], written like this, would give the expected values instead.");
        return {.kernel = facts_.name, .params = macros_.names, .text = spec.text()};
    }

private:
    std::string fresh_name(std::string name, bool is_buffer = false) {
        if (!is_name(name + '_')) name = "argument";
        const bool is_fine = is_buffer && (name == "in" || name == "data");
        if (!is_fine && (!is_name(name) || name == "i" || name == "pass" || name == "data"))
            name += '_';
        while (!taken_.insert(name).second) name += '_';
        return name;
    }

    void read_body() {
        KnownValues known;
        std::set<std::string> pointers;
        for (const auto& macro : facts_.macros) {
            const auto number = whole_token(macro.value);
            if (number) known[macro.name] = *number;
            if (macro.use == SourceMacro::Use::tunable) known[macro.name] = Polynomial(macro.name);
            taken_.insert(macro.name);
        }
        for (const auto& argument : facts_.arguments.list) {
            const bool is_buffer =
                argument.kind == ArgumentKind::pointer || argument.image_dimensions > 0;
            names_[argument.name] = fresh_name(argument.name, is_buffer);
            const auto& body = facts_.functions.front().body;
            if (!body.empty() && std::ranges::count(body, argument.name) == 0)
                unused_.insert(names_[argument.name]);
            if (argument.kind == ArgumentKind::pointer) pointers.insert(argument.name);
        }
        const auto add_whole = [&](const std::string& path) {
            wholes_.push_back(names_.at(path));
            known[path] = Polynomial(wholes_.back());
        };
        for (const auto& argument : facts_.arguments.list) {
            if (argument.kind != ArgumentKind::value) continue;
            if (is_whole_number(argument.type)) add_whole(argument.name);
            if (!argument.type.layout) continue;
            for (const auto& field : argument.type.layout->fields) {
                if (!is_whole_number(field.type) || !field.shape.empty()) continue;
                names_[argument.name + '.' + field.name] = fresh_name(field.name);
                add_whole(argument.name + '.' + field.name);
            }
        }
        use_ = read_kernel_use(facts_.functions.front(), known, pointers);
    }

    /// Names the extents and the sides that the source does not.
    void complete_grid() {
        for (std::size_t number = 0; number < grid_.axes.size(); ++number) {
            auto& axis = grid_.axes[number];
            const auto letter = grid_.axes.size() == 1 ? "" : std::string(1, "xyz"[number]);
            if (axis.extent == 0) {
                wholes_.push_back(fresh_name('n' + letter));
                axis.extent = Polynomial(wholes_.back());
            }
            if (axis.side == 0)
                axis.side = Polynomial(fresh_name(letter.empty() ? "tpb" : "tpb_" + letter));
            used_.push_back(axis.extent);
            for (const auto& name : wholes_) {
                if (axis.step.names(name)) used_.emplace_back(name);
            }
        }
    }

    /// The choice that gives its type, if there is one.
    std::string type_text(const TypedArgument& argument) const {
        if (argument.type.layout && !has_fields(argument.type)) return "uchar";
        const auto& head = facts_.functions.front().head;
        for (auto token = std::find(head.rbegin(), head.rend(), argument.name);
             token != head.rend() && *token != "," && *token != "("; ++token) {
            const auto macro = std::ranges::find(facts_.macros, *token, &SourceMacro::name);
            if (macro != facts_.macros.end() && macro->use == SourceMacro::Use::type) return *token;
        }
        return to_text(argument.type);
    }

    std::string size_text(const TypedArgument& argument, std::int64_t scale) {
        const auto found =
            buffer_size(use_.buffers.at(argument.name), argument.is_constant, grid_, macros_);
        if (!found.doubt.empty()) {
            add_question(buffers_, fmt::format("how long is {}? Its size is a guess, since {}",
                                               names_.at(argument.name), found.doubt));
        }
        std::vector<std::string> texts;
        texts.reserve(found.sizes.size());
        for (const auto& size : found.sizes)
            texts.push_back(used_.emplace_back(size * scale).text());
        return texts.size() == 1 ? texts[0] : fmt::format("max({})", fmt::join(texts, ", "));
    }

    void add_buffer(const TypedArgument& argument) {
        const auto& name = names_.at(argument.name);
        const auto& use = use_.buffers.at(argument.name);
        auto role = use.escapes || use.is_read ? Role::inout : Role::out;
        if (argument.read_only || (!use.escapes && !use.is_written)) role = Role::in;
        has_output_ |= role != Role::in;
        const bool is_raw = argument.type.layout && !has_fields(argument.type);
        if (is_raw) {
            add_question(buffers_,
                         fmt::format("{} is taken as plain bytes, since a Spec cannot describe "
                                     "a {}; give its type if it has a simpler one",
                                     name, argument.spelling));
        }
        TomlValue buffer{{"role", to_text(role)}, {"type", type_text(argument)}};
        const auto is_per_group = [](const ElementAccess& access) {
            return access.index == Polynomial("@w0");
        };
        const auto& axis = grid_.axes[0];
        if (role == Role::out && !argument.type.layout && (!axis.by_group || axis.step != 1) &&
            std::ranges::all_of(use.accesses, is_per_group)) {
            add_question(buffers_,
                         fmt::format("{} is taken to hold a partial sum for each group, so "
                                     "only its total is compared",
                                     name));
            buffer.update({{"size", axis.extent.text()}, {"clear", true}, {"compare", "sum"}});
        } else {
            buffer["size"] = size_text(
                argument, is_raw ? static_cast<std::int64_t>(argument.type.size_bytes()) : 1);
        }
        if (role != Role::out && may_hold_indices(argument.type))
            buffer["range"] = {0, draft_loop_count};
        if (role != Role::out && argument.type.layout) {
            for (const auto& field : argument.type.layout->fields) {
                if (field.type.layout || may_hold_indices(field.type))
                    buffer["fields"][field.name]["range"] = {0, draft_loop_count};
            }
        }
        if (buffer.contains("range") || buffer.contains("fields")) {
            add_question(buffers_,
                         fmt::format("what do the whole numbers in {} mean? Indices, counts "
                                     "and offsets need a fill, a file or a range that fits",
                                     name));
        }
        buffers_.set(name, buffer);
    }

    void add_symbol(const SourceSymbol& symbol) {
        const bool is_raw = symbol.type.layout && !has_fields(symbol.type);
        const auto name = fresh_name(symbol.name.substr(symbol.name.rfind(':') + 1), true);
        add_question(
            buffers_,
            fmt::format("what does your program copy to {}? It is filled at random", symbol.name));
        buffers_.set(name, {{"role", "in"},
                            {"type", is_raw ? "uchar" : to_text(symbol.type)},
                            {"size", symbol.size_bytes / (is_raw ? 1 : symbol.type.size_bytes())},
                            {"symbol", symbol.name}});
    }

    Polynomial group_items() const {
        Polynomial items = 1;
        for (const auto& axis : grid_.axes) items = items * axis.side;
        return items;
    }

    void add_image(const TypedArgument& argument) {
        const auto& name = names_.at(argument.name);
        const auto role = argument.read_only    ? Role::in
                          : argument.write_only ? Role::out
                                                : Role::inout;
        has_output_ |= role != Role::in;
        std::vector<std::string> extent;
        for (std::size_t axis = 0; axis < argument.image_dimensions; ++axis) {
            extent.push_back(axis < grid_.axes.size() ? grid_.axes[axis].extent.text()
                                                      : std::to_string(draft_loop_count));
        }
        std::string type = "float";
        for (const std::string call : {"read_image", "write_image"}) {
            if (facts_.says({call + "i", "(", argument.name})) type = "int";
            if (facts_.says({call + "ui", "(", argument.name})) type = "uint";
        }
        images_.push_back(name);
        buffers_.set(
            name,
            {{"role", to_text(role)}, {"image", extent}, {"channels", "rgba"}, {"type", type}});
    }

    /// A whole number is a size of the Problem if the Spec computes with it, or it counts the work.
    void add_sizes() {
        const auto names = [](const auto& all, const std::string& name, const auto& part) {
            return std::ranges::any_of(
                all, [&](auto& one) { return std::invoke(part, one).names(name); });
        };
        std::vector<std::string> guessed;
        std::vector<std::string> large;
        std::size_t rank = grid_.axes.size();
        for (const auto& name : wholes_) {
            const bool is_extent = names(grid_.axes, name, &GridAxis::extent);
            const bool is_count = names(use_.loop_limits, name, &Limit::bound);
            if (!is_extent && unused_.contains(name)) continue;
            if (!is_extent) guessed.push_back(name);
            if (is_extent || (sounds_like_size(name) && !is_count && !sounds_like_offset(name))) {
                large.push_back(name);
            } else if (is_count || names(used_, name, std::identity())) {
                sizes_[name] = is_count ? draft_loop_count : sounds_like_offset(name) ? 0 : 1;
            }
            for (const auto& limit : use_.loop_limits) {
                if (is_extent && limit.bound.names(name) && !limit.value.has("@g") &&
                    !limit.value.has("@w"))
                    rank = std::max<std::size_t>(rank, 2);
            }
        }
        for (const auto& size : used_) {
            for (const auto& term : size.terms) {
                const auto is_many = [&](auto& name) {
                    return !sizes_.contains(name) || sizes_[name] > 1;
                };
                rank = std::max<std::size_t>(rank, std::ranges::count_if(term.first, is_many));
            }
        }
        rank = std::clamp<std::size_t>(rank, large.size() > 1 ? 2 : 1, draft_sizes.size());
        for (const auto& name : large) sizes_[name] = draft_sizes.at(rank - 1);
        std::erase_if(guessed, [&](const auto& name) { return !sizes_.contains(name); });
        ask_for_values(problem_, guessed);
        for (const auto& name : wholes_) {
            if (sizes_.contains(name)) problem_.set(name, sizes_.at(name));
        }
    }

    /// `path` is the argument's name, with those of the fields that lead here.
    TomlValue placeholder(const Type& type, const std::string& path) const {
        if (names_.contains(path) && sizes_.contains(names_.at(path))) return names_.at(path);
        if (!type.layout)
            return type.kind == Type::Kind::floating ? TomlValue(0.5)
                                                     : TomlValue(sounds_like_offset(path) ? 0 : 1);
        auto value = TomlValue::object();
        for (const auto& field : type.layout->fields)
            value[field.name] = placeholder(field.type, path + '.' + field.name);
        return value;
    }

    /// What `args` has for it.
    std::string add_argument(const TypedArgument& argument) {
        const auto& name = names_.at(argument.name);
        const auto& type = argument.type;
        if (argument.kind == ArgumentKind::local) {
            add_question(launch_,
                         fmt::format("how much local memory does {} need? It is given one element "
                                     "for each work-item",
                                     name));
            return fmt::format("local({} * {})", group_items().factor_text(),
                               type.layout ? std::to_string(type.size_bytes())
                                           : fmt::format("sizeof({})", type_text(argument)));
        }
        if (argument.kind == ArgumentKind::sampler) {
            add_question(samplers_,
                         fmt::format("how does your program make the sampler {}?", name));
            samplers_.set(
                name, {{"address", "clamp_to_edge"}, {"filter", "nearest"}, {"normalized", false}});
        }
        if (argument.kind != ArgumentKind::value) return name;
        if (sizes_.contains(name)) return fmt::format("{}({})", type_text(argument), name);
        if (!unused_.contains(name))
            (type.kind == Type::Kind::floating ? floats_ : others_).push_back(name);
        if (type.layout && !has_fields(type)) {
            scalars_.set(name, {{"bytes", std::string(2 * type.size_bytes(), '0')}});
        } else {
            scalars_.set(
                name, {{"type", type_text(argument)}, {"value", placeholder(type, argument.name)}});
        }
        return name;
    }

    void add_launch() {
        launch_.set("kernel", facts_.launched);
        std::vector<std::string> arguments;
        arguments.reserve(facts_.arguments.list.size());
        for (const auto& argument : facts_.arguments.list)
            arguments.push_back(add_argument(argument));
        launch_.set("args", arguments);

        constraints_ = write_shape(grid_, macros_.driver_may_group, launch_);
        if (facts_.language != Language::cuda || !facts_.says({"extern", "local"})) return;
        add_question(launch_,
                     "how many bytes of dynamic shared memory does the kernel need? It is "
                     "given 8 for each thread");
        launch_.set("shared", group_items().factor_text() + " * 8");
    }

    const KernelFacts& facts_;
    std::set<std::string> taken_;
    std::set<std::string> unused_;              ///< Arguments that the body never names.
    std::map<std::string, std::string> names_;  ///< In the Spec, of each argument and whole field.
    std::vector<std::string> wholes_;
    std::vector<std::string> images_;
    std::vector<std::string> floats_, others_;  ///< The scalars that the kernel uses.
    std::map<std::string, std::int64_t> sizes_;
    KernelUse use_;
    Grid grid_;
    std::vector<Polynomial> used_;  ///< The sizes and the extents that are written.
    std::vector<std::string> constraints_;
    bool has_output_ = false;
    MacroTables macros_;
    TomlWriter problem_, samplers_, scalars_, buffers_, launch_;
};

}  // namespace

Draft draft_spec(const DraftRequest& request, const Compiler& compiler) {
    for (const auto& path : request.sources) static_cast<void>(open_regular_file(path));
    const auto sources = request.keys_of(request.sources);
    const auto includes = request.keys_of(request.includes);
    auto files = FileSet::in_folder(weakly_canonical(absolute(request.folder / ".")));
    const auto source = read_source(files, sources, includes, request.language());
    const auto label = request.sources.back().string();
    if (request.language() == Language::cuda && !source.names.contains("__global__")) {
        throw InputError(fmt::format(
            "{} has no CUDA kernel; one begins like __global__ void name(..) {{", label));
    }
    if (request.language() == Language::opencl && !source.names.contains("kernel") &&
        !source.names.contains("__kernel")) {
        throw InputError(
            fmt::format("{} has no OpenCL kernel; one begins like kernel void name(..) {{", label));
    }
    const auto facts =
        learn_kernel(source, label, request.kernel, request.defines, compiler, request.language());
    const auto name = request.name_for(facts.name);
    TomlWriter spec;
    spec.comment(
        "A first Spec. `ktune plan` shows what it would launch. Answer each line that is marked");
    spec.comment(
        "CHECK, and delete it. `ktune capture -- PROGRAM` takes the answers from a real run.");
    spec.set("name", name);
    spec.set("source", sources.size() == 1 ? TomlValue(sources[0]) : TomlValue(sources));
    if (!includes.empty()) spec.set("include", includes);
    auto draft = Drafter(facts).finish(spec, !request.kernel.empty());
    draft.name = name;
    return draft;
}

}  // namespace ktune
