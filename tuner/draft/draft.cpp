#include "tuner/draft/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "tuner/base/suggest.hpp"
#include "tuner/draft/kernel_use.hpp"
#include "tuner/draft/open_macros.hpp"
#include "tuner/draft/toml_writer.hpp"
#include "tuner/expr/expr.hpp"

namespace ktune {
namespace {

/// By the number of dimensions.
constexpr std::array<int, 3> draft_sizes{1 << 20, 512, 64};
constexpr std::array<std::array<int, 6>, 3> draft_sides{
    {{64, 32, 128, 256, 512, 1024}, {8, 1, 4, 16, 32, 64}, {4, 1, 2, 8, 16, 32}}};

/// Whether `name` is one of `words`, in whatever letter case, and perhaps with an x, y or z.
bool sounds_like(std::string name, std::initializer_list<std::string_view> words) {
    std::erase(name, '_');
    for (auto& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (name.ends_with('x') || name.ends_with('y') || name.ends_with('z')) name.pop_back();
    return std::ranges::count(words, name) != 0;
}

bool sounds_like_group_size(const std::string& name) {
    return sounds_like(name,
                       {"tpb", "wg", "wgs", "wgsize", "block", "blocksize", "blockdim", "groupsize",
                        "localsize", "workgroupsize", "threads", "numthreads", "threadsperblock"});
}

class Drafter {
public:
    Drafter(const KernelSource& source, const KernelSignature& kernel)
        : source_(source),
          kernel_(kernel),
          macros_(find_open_macros(source)),
          dimensions_(launch_dimensions(kernel)) {
        launch_.set("kernel", kernel.name);
        for (const auto& macro : macros_) taken_.insert(macro.name);
        for (const auto& argument : kernel.arguments)
            names_[argument.name] = fresh_name(argument.name, argument.is_pointer);
        for (std::size_t dimension = 0; dimension < dimensions_; ++dimension)
            add_dimension(dimension);
        for (const auto& macro : macros_) add_macro(macro);
        for (const auto& argument : kernel.arguments) add_argument(argument);
        add_shape();
    }

    /// `kernels` are those to choose among, if the user has not chosen.
    Draft finish(const std::string& name, const std::string& source,
                 const std::vector<std::string>& kernels) {
        TomlWriter spec;
        spec.comment(
            "A first Spec, guessed from the kernel. `ktune plan` shows what it would launch.");
        spec.set("name", name);
        spec.set("source", source);
        spec.comment(fmt::format("What a Config must satisfy, as in [\"{} <= 256\"].", sides_[0]));
        spec.set("constraints", TomlValue::array());
        if (!has_output_) {
            doubt(spec,
                  "the kernel seems to write no buffer; give one the role out, and remove this");
            spec.set("check", false);
        }
        if (kernels.size() > 1) {
            doubt(launch_, fmt::format("this launches the first of the kernels {}; add a "
                                       "[[launch]] for each that follows it",
                                       fmt::join(kernels, ", ")));
        }
        spec.add_table(
            "[problem]", problem_,
            "What the caller has. A number is a size, with its default, and a list is a choice.");
        spec.add_table(
            "[params]", params_,
            "What is tuned. Each is a macro in the source, and its first value is the default.");
        spec.add_table("[scalars]", scalars_, "Arguments that a caller may set at each launch.");
        spec.add_table(
            "[buffers]", buffers_,
            "Inputs get random values. Outputs are compared with those of the default Config.");
        spec.add_table(
            "[[launch]]", launch_,
            "A [[reference]], written like this, would give the expected values instead.");
        draft_.name = name;
        draft_.kernel = kernel_.name;
        draft_.text = spec.text();
        return draft_;
    }

private:
    void doubt(TomlWriter& table, const std::string& text) {
        draft_.doubts.push_back(text);
        table.comment("CHECK: " + text);
    }

    std::string fresh_name(std::string name, bool is_buffer = false) {
        if (!is_name(name + '_')) name = "argument";
        const bool is_fine = is_buffer && (name == "in" || name == "data");
        if (!is_fine && (!is_name(name) || name == "i" || name == "pass" || name == "data"))
            name += '_';
        while (!taken_.insert(name).second) name += '_';
        return name;
    }

    const OpenMacro* open_macro(const std::string& name) const {
        const auto found = std::ranges::find(macros_, name, &OpenMacro::name);
        return found == macros_.end() ? nullptr : &*found;
    }

    /// An OpenCL type or the choice that gives one; empty for anything else.
    std::string type_of(const std::string& declared) const {
        if (const auto type = find_type(declared == "unsigned" ? "uint" : declared))
            return to_text(*type);
        if (open_macro(declared) != nullptr) return declared;
        const auto alias = std::ranges::find(source_.definitions, declared, &Definition::name);
        if (alias != source_.definitions.end() && find_type(alias->text)) return alias->text;
        const auto tokens = code_tokens(source_.text);
        for (std::size_t place = 2; place < tokens.size(); ++place) {
            if (tokens[place] == declared && tokens[place - 2] == "typedef" &&
                find_type(tokens[place - 1]))
                return std::string(tokens[place - 1]);
        }
        return "";
    }

    static bool is_whole(const std::string& type) {
        const auto known = find_type(type);
        return known && known->kind != Type::Kind::floating;
    }

    void add_size(const std::string& name) {
        if (sizes_.insert(name).second) problem_.set(name, draft_sizes.at(dimensions_ - 1));
    }

    void add_param(const std::string& name, std::vector<std::int64_t> values) {
        if (std::ranges::count(draft_.params, name) != 0) return;
        const auto* macro = open_macro(name);
        if (const auto given = parse_value(macro == nullptr ? "" : macro->fallback);
            given.is_integer()) {
            std::erase(values, given.integer());
            values.insert(values.begin(), given.integer());
        }
        draft_.params.push_back(name);
        params_.set(name, values);
    }

    /// What the source takes a group's side to be, if anything.
    std::string side_in_source(std::size_t dimension) const {
        if (dimension < kernel_.required_local.size()) {
            const auto& side = kernel_.required_local[dimension];
            const auto fixed = std::ranges::find(source_.definitions, side, &Definition::name);
            return open_macro(side) != nullptr || fixed == source_.definitions.end() ? side
                                                                                     : fixed->text;
        }
        std::vector<std::string> named;
        std::vector<std::string> of_arrays;
        for (const auto& macro : macros_) {
            if (sounds_like_group_size(macro.name)) named.push_back(macro.name);
            if (sizes_local_array(kernel_, macro.name)) of_arrays.push_back(macro.name);
        }
        std::ranges::sort(named);
        const auto& sides = named.empty() ? of_arrays : named;
        return sides.empty() ? "" : sides[std::min(dimension, sides.size() - 1)];
    }

    /// For a kernel that tests no index: its whole numbers that sound like sizes, in order.
    std::string likely_extent(std::size_t dimension) const {
        for (const auto& argument : kernel_.arguments) {
            const bool is_size =
                !argument.is_pointer && is_whole(type_of(argument.type)) &&
                sounds_like(argument.name, {"n", "m", "w", "h", "count", "size", "len", "length",
                                            "width", "height", "rows", "cols"});
            if (is_size && dimension-- == 0) return argument.name;
        }
        return "";
    }

    void add_dimension(std::size_t dimension) {
        auto bound = index_bound(kernel_, dimension);
        is_guarded_ &= !bound.empty();
        if (bound.empty()) bound = likely_extent(dimension);
        extents_.push_back(
            bound.empty() ? fresh_name(dimensions_ == 1 ? "n" : std::string("n") + "xyz"[dimension])
                          : names_.at(bound));
        add_size(extents_.back());

        auto side = side_in_source(dimension);
        const bool is_ours = side.empty();
        if (is_ours)
            side = fresh_name(dimensions_ == 1 ? "tpb" : std::string("tpb_") + "xyz"[dimension]);
        const auto& values = draft_sides.at(dimensions_ - 1);
        if (is_ours || open_macro(side) != nullptr) add_param(side, {values.begin(), values.end()});
        sides_.push_back(side);
    }

    void add_macro(const OpenMacro& macro) {
        const auto fallback = parse_value(macro.fallback);
        if (std::ranges::count(sides_, macro.name) != 0) return;
        if (macro.use == OpenMacro::Use::type) {
            const auto first = macro.fallback.empty() ? "float" : macro.fallback;
            problem_.set(macro.name,
                         TomlValue::array({first, first == "float" ? "double" : "float"}));
        } else if (macro.use == OpenMacro::Use::presence) {
            params_.comment(fmt::format(
                "To tune #ifdef {0}, make it #if {0}, and add: {0} = [false, true]", macro.name));
        } else if (!macro.fallback.empty() && !fallback.is_integer()) {
            params_.comment(macro.name + " keeps the value that the source gives it.");
        } else if (macro.use == OpenMacro::Use::condition) {
            add_param(macro.name, {0, 1});
        } else {
            if (!is_factor(macro.name))
                doubt(params_,
                      fmt::format("the values of {} are a guess; if it changes the result, it "
                                  "belongs in [defines]",
                                  macro.name));
            add_param(macro.name, {1, 2, 4, 8});
        }
    }

    bool is_factor(const std::string& name) const {
        return scales_index(kernel_, name, 0) || scales_index(kernel_, name, 1) ||
               scales_index(kernel_, name, 2);
    }

    void add_argument(const KernelArgument& argument) {
        const auto& name = names_.at(argument.name);
        auto type = type_of(argument.type);
        if (type.empty()) {
            doubt(argument.is_pointer ? buffers_ : scalars_,
                  fmt::format("{} has the type \"{}\"; give the OpenCL scalar or vector type that "
                              "it is made of",
                              name, argument.type));
            type = "float";
        }
        if (argument.space == "local") {
            doubt(launch_, fmt::format("{} is given one {} for each work-item", name, type));
            arguments_.push_back(
                fmt::format("local({} * sizeof({}))", fmt::join(sides_, " * "), type));
        } else if (argument.is_pointer) {
            add_buffer(argument, name, type);
            arguments_.push_back(name);
        } else if (sizes_.contains(name) ||
                   (is_whole(type) && dimensions_ > 1 &&
                    (is_upper_bound(kernel_, argument.name) || !is_guarded_))) {
            if (!sizes_.contains(name))
                doubt(buffers_, fmt::format("no buffer's size depends on {}", name));
            add_size(name);
            arguments_.push_back(fmt::format("{}({})", type, name));
        } else {
            if (is_whole(type))
                doubt(scalars_, fmt::format("{} needs a usual value; if it is a size, move it to "
                                            "[problem] and pass {}({})",
                                            name, type, name));
            scalars_.set(
                name, {{"type", type}, {"value", is_whole(type) ? TomlValue(1) : TomlValue(0.5)}});
            arguments_.push_back(name);
        }
    }

    void add_buffer(const KernelArgument& argument, const std::string& name,
                    const std::string& type) {
        const auto role = buffer_role(kernel_, argument);
        has_output_ |= role != Role::in;
        TomlValue buffer{{"role", to_text(role)},
                         {"type", type},
                         {"size", fmt::format("{}", fmt::join(extents_, " * "))}};
        if (role == Role::out && is_indexed_by_group(kernel_, argument.name)) {
            doubt(buffers_, fmt::format("{} is taken to hold a partial sum for each group", name));
            buffer["clear"] = true;
            buffer["compare"] = "sum";
        }
        if (role != Role::out && is_whole(type)) buffer["range"] = {0, 100};
        buffers_.set(name, buffer);
    }

    void add_shape() {
        std::vector<std::string> extent;
        for (std::size_t dimension = 0; dimension < dimensions_; ++dimension) {
            std::vector<std::string> factors;
            if (is_guarded_) factors.push_back(sides_[dimension]);
            for (const auto& param : draft_.params) {
                if (std::ranges::count(sides_, param) == 0 &&
                    scales_index(kernel_, param, dimension))
                    factors.push_back(param);
            }
            extent.push_back(factors.empty() ? extents_[dimension]
                                             : fmt::format("ceil_div({}, {})", extents_[dimension],
                                                           fmt::join(factors, " * ")));
        }
        launch_.set("args", arguments_);
        if (!is_guarded_)
            launch_.comment("No test of the index was found, so each element gets one work-item.");
        launch_.set(is_guarded_ ? "groups" : "global", extent);
        launch_.set("local", sides_);
    }

    const KernelSource& source_;
    const KernelSignature& kernel_;
    std::vector<OpenMacro> macros_;
    std::size_t dimensions_;
    std::set<std::string> taken_;
    std::map<std::string, std::string> names_;  ///< In the Spec, of each argument.
    std::set<std::string> sizes_;
    std::vector<std::string> extents_;
    std::vector<std::string> sides_;
    std::vector<std::string> arguments_;
    bool is_guarded_ = true;
    bool has_output_ = false;
    TomlWriter problem_, params_, scalars_, buffers_, launch_;
    Draft draft_;
};

}  // namespace

Draft draft_spec(const DraftRequest& request) {
    FileSet files(request.source);
    const auto source = read_source(files, {request.source.filename()}, {});
    std::vector<std::string> known;
    known.reserve(source.kernels.size());
    for (const auto& kernel : source.kernels) known.push_back(kernel.name);
    if (known.empty()) {
        throw InputError(
            fmt::format("{} has no OpenCL kernel; one begins like kernel void name(..) {{",
                        request.source.string()));
    }
    const auto chosen =
        request.kernel.empty() ? known.begin() : std::ranges::find(known, request.kernel);
    if (chosen == known.end()) {
        throw InputError(fmt::format("{} has no kernel \"{}\"{}", request.source.string(),
                                     request.kernel, suggest(request.kernel, known)));
    }
    const auto path = std::filesystem::weakly_canonical(absolute(request.source).parent_path()) /
                      request.source.filename();
    const auto folder = std::filesystem::weakly_canonical(absolute(request.folder / "."));
    return Drafter(source, source.kernels[chosen - known.begin()])
        .finish(request.reserved.contains(*chosen) ? "my_" + *chosen : *chosen,
                path.lexically_relative(folder),
                request.kernel.empty() ? known : std::vector<std::string>{});
}

}  // namespace ktune
