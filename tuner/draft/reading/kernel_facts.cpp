#include "tuner/draft/reading/kernel_facts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/draft/reading/cuda_kernel.hpp"

namespace ktune {
namespace {

/// A Spec has no more params than this.
constexpr std::size_t most_assumed_macros = 64;
constexpr std::size_t most_log_bytes = 2000;

class KernelLearner {
public:
    KernelLearner(const KernelSource& source, const std::string& label, const MacroValues& given,
                  const Compiler& compiler)
        : source_(source),
          label_(label),
          given_(given),
          compiler_(compiler),
          lines_(source_lines(source.text)),
          tests_(read_macro_tests(lines_)),
          values_(given) {
        for (const auto& name : source.template_parameters) values_.erase(name);
        for (const auto& name : tests_.valued) {
            if (is_defined(name) || tests_.asked.contains(name)) continue;
            values_.emplace(name, std::to_string(cases_of(name)[0]));
        }
    }

    KernelFacts learn(const std::string& kernel, Language language) {
        const auto reply = build();
        const auto text = with_macros(source_, values_);
        const bool is_cuda = language == Language::cuda;
        const auto lines = source_lines(text);
        outline_ = read_outline(is_cuda ? in_opencl_words(lines) : lines, reply.at("numbers"));
        facts_.language = outline_.language = language;
        const auto built = is_cuda ? cuda_kernels() : reply.at("kernels");
        choose_kernel(built, kernel.substr(kernel.rfind(':') + 1));
        const auto& signature = built.at(facts_.name);
        facts_.functions = outline_.reached_from(facts_.name);
        if (is_cuda) {
            learn_cuda_kernel(facts_, signature, text, outline_, given_, compiler_);
        } else {
            facts_.launched = facts_.name;
            facts_.required_local = signature.at("required_local");
            facts_.arguments = learn_arguments(signature, text, outline_, compiler_);
        }
        std::set<std::string> seen = source_.template_parameters;
        for (const auto& line : lines_) {
            for (const auto& token : line.tokens) {
                if (seen.insert(token).second) add_macro(token);
            }
        }
        return facts_;
    }

private:
    /// The name of each with its namespaces, by its own.
    Json cuda_kernels() const {
        auto kernels = Json::object();
        for (const auto& function : outline_.functions) {
            if (std::ranges::count(function.head, "__global__") != 0)
                kernels.emplace(function.name, function.scope + function.name);
        }
        return kernels;
    }

    bool is_defined(const std::string& name) const {
        return std::ranges::count(source_.definitions, name, &Definition::name) != 0;
    }

    std::vector<std::int64_t> cases_of(const std::string& name) const {
        if (tests_.compared.contains(name)) return tests_.compared.at(name);
        return tests_.valued.contains(name) ? std::vector<std::int64_t>{0, 1}
                                            : std::vector<std::int64_t>();
    }

    /// The reply has a number for each branch of an `#if`, which is 1 if the compiler took it.
    Json build_with_marks() const {
        std::string text;
        std::string rest;
        std::vector<std::string> marks;
        const auto whole = with_macros(source_, values_);
        for (const auto& line : source_lines(whole)) {
            text.append(line.text) += '\n';
            if (!line.opens_branch()) continue;
            marks.push_back(fmt::format("ktune_taken_{}", marks.size()));
            text += fmt::format("#define {} 1\n", marks.back());
            rest += fmt::format("#ifndef {0}\n#define {0} 0\n#endif\n", marks.back());
        }
        return compiler_(text + rest, marks);
    }

    Json build() {
        while (true) {
            auto reply = build_with_marks();
            if (!reply.contains("log")) return reply;
            const auto before = values_.size();
            for (const auto& [name, value] : undeclared_macros(reply.at("log"), lines_, tests_)) {
                if (source_.names.contains(name)) values_.emplace(name, value);
            }
            if (values_.size() == before || values_.size() > given_.size() + most_assumed_macros)
                refuse_build(reply.at("log"));
        }
    }

    [[noreturn]] void refuse_build(const std::string& marked_log) const {
        // The marks move the lines, so the log that is shown comes from a build without them.
        const auto log = compiler_(with_macros(source_, values_), {}).value("log", marked_log);
        std::vector<std::string> assumed;
        for (const auto& [name, value] : values_) {
            if (!given_.contains(name)) assumed.push_back(fmt::format("{}={}", name, value));
        }
        throw InputError(fmt::format(
            "{} does not build{}{}:\n{}\nName the files that your program joins, in its order, and "
            "give its macros with --define NAME=VALUE.",
            label_, assumed.empty() ? "" : ", with the guess ", fmt::join(assumed, " "),
            log.substr(
                0, log.size() > most_log_bytes ? log.rfind('\n', most_log_bytes) : log.size())));
    }

    void choose_kernel(const Json& built, const std::string& asked) {
        auto& kernels = facts_.kernels;
        for (const auto& kernel : built.items()) kernels.push_back(kernel.key());
        std::ranges::stable_sort(kernels, {}, [&](const std::string& name) {
            return std::ranges::find(outline_.functions, name, &OutlinedFunction::name);
        });
        if (kernels.empty()) {
            throw InputError(
                fmt::format("{} has no kernel as it is built; if an #if leaves it out, "
                            "give that macro with --define NAME=VALUE",
                            label_));
        }
        if (!asked.empty() && !built.contains(asked)) {
            throw InputError(
                fmt::format("{} has no kernel \"{}\"{}", label_, asked, suggest(asked, kernels)));
        }
        facts_.name = asked.empty() ? kernels.front() : asked;
    }

    /// Whether another value that builds gives an argument another kind of lane. A vector's width
    /// alone may be tuned.
    bool changes_arguments(const SourceMacro& macro) const {
        for (const auto other : macro.cases) {
            auto values = values_;
            values[macro.name] = std::to_string(other);
            if (values[macro.name] == macro.value) continue;
            const auto text = with_macros(source_, values);
            const auto kernels = compiler_(text, {}).value("kernels", Json::object());
            if (!kernels.contains(facts_.name)) continue;
            const auto alike = [](const TypedArgument& a, const TypedArgument& b) {
                if (a.type.layout || b.type.layout || a.kind == TypedArgument::Kind::value)
                    return a.type.size_bytes() == b.type.size_bytes() && a.type.kind == b.type.kind;
                return a.type.kind == b.type.kind && a.type.lane_bytes == b.type.lane_bytes;
            };
            return !std::ranges::equal(
                facts_.arguments.list,
                learn_arguments(kernels.at(facts_.name), text, {}, compiler_).list, alike);
        }
        return false;
    }

    bool is_reached(const std::string& name) const {
        return std::ranges::any_of(
            facts_.functions, [&](const auto& function) { return function.names.contains(name); });
    }

    bool chooses_code(const std::string& name) const {
        return tests_.choose_types.contains(name) ||
               (tests_.chooses.contains(name) &&
                std::ranges::any_of(tests_.chooses.at(name),
                                    [&](const auto& chosen) { return is_reached(chosen); }));
    }

    SourceMacro::Use use_of(const SourceMacro& macro, bool is_named) const {
        using Use = SourceMacro::Use;
        const auto& name = macro.name;
        const bool is_declared = outline_.in_declarations.contains(name);
        const auto number = whole_token(macro.value);
        if (macro.origin == SourceMacro::Origin::bare) {
            // Tiles and factors are powers of two. Other constants belong to the method.
            const bool is_tile = number > 1 && std::has_single_bit<std::uint64_t>(*number);
            return is_tile && is_named && !is_declared && macro.cases.empty() ? Use::tunable
                                                                              : Use::fixed;
        }
        if (is_declared) return Use::shapes_types;
        if (find_type(macro.value)) return is_named ? Use::type : Use::fixed;
        if (!number) return Use::fixed;
        if (!tests_.valued.contains(name)) {
            const bool is_switch = tests_.asked.contains(name) && !is_defined(name);
            return (is_switch ? facts_.says({name}) : is_named) ? Use::tunable : Use::fixed;
        }
        if (!is_named && !chooses_code(name)) return Use::fixed;
        return tests_.choose_types.contains(name) && changes_arguments(macro) ? Use::shapes_types
                                                                              : Use::tunable;
    }

    void add_macro(const std::string& name) {
        using Origin = SourceMacro::Origin;
        const bool is_named = is_reached(name);
        SourceMacro macro{.name = name, .cases = cases_of(name)};
        if (values_.contains(name)) {
            macro.value = values_.at(name);
            macro.origin = given_.contains(name) ? Origin::given : Origin::assumed;
        } else if (outline_.values.contains(name)) {
            macro.value = outline_.values.at(name);
            macro.origin =
                find_overrides(source_, {name}).empty() ? Origin::fallback : Origin::bare;
        } else {
            if (tests_.asked.contains(name) && !is_defined(name) &&
                (is_named || chooses_code(name)))
                facts_.switches.push_back(name);
            return;
        }
        macro.use = use_of(macro, is_named);
        facts_.macros.push_back(macro);
    }

    const KernelSource& source_;
    const std::string& label_;
    const MacroValues& given_;
    const Compiler& compiler_;
    std::vector<SourceLine> lines_;
    MacroTests tests_;
    MacroValues values_;  ///< What the source is built with.
    Outline outline_;
    KernelFacts facts_;
};

}  // namespace

bool KernelFacts::says(const TokenList& run) const {
    const auto holds = [&](const TokenList& tokens) {
        return std::search(tokens.begin(), tokens.end(), run.begin(), run.end()) != tokens.end();
    };
    return std::ranges::any_of(functions, [&](const OutlinedFunction& function) {
        return holds(function.body) || holds(function.head);
    });
}

KernelFacts learn_kernel(const KernelSource& source, const std::string& label,
                         const std::string& kernel, const MacroValues& given,
                         const Compiler& compiler, Language language) {
    return KernelLearner(source, label, given, compiler).learn(kernel, language);
}

}  // namespace ktune
