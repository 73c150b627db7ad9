#include "tuner/draft/reading/cuda_kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "tuner/base/error.hpp"
#include "tuner/spec/sources/cuda_library.hpp"

namespace ktune {
namespace {

/// `ktune_held` strips a type down to what a buffer of it would hold. The macros stand for the
/// built-ins of GNU C that argument_types.cpp asks with.
constexpr const char* cuda_type_traits = R"(
struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162;
template <class ktune_A, class ktune_B> struct ktune_same { enum { ktune_is = 0 }; };
template <class ktune_A> struct ktune_same<ktune_A, ktune_A> { enum { ktune_is = 1 }; };
template <class ktune_A> struct ktune_held {
    typedef ktune_A ktune_type;
    enum { ktune_points = 0, ktune_const = 0 };
};
template <class ktune_A> struct ktune_held<const ktune_A> : ktune_held<ktune_A> { enum { ktune_const = 1 }; };
template <class ktune_A> struct ktune_held<volatile ktune_A> : ktune_held<ktune_A> {};
template <class ktune_A> struct ktune_held<ktune_A&> : ktune_held<ktune_A> {};
template <class ktune_A> struct ktune_held<ktune_A*> : ktune_held<ktune_A> { enum { ktune_points = 1 }; };
template <> struct ktune_held<void> : ktune_held<unsigned char> {};
template <class ktune_A, size_t ktune_n> struct ktune_held<ktune_A[ktune_n]> : ktune_held<ktune_A> {};
template <class ktune_A, size_t ktune_n> struct ktune_held<const ktune_A[ktune_n]> : ktune_held<const ktune_A> {};
template <class ktune_A> struct ktune_member { typedef ktune_A ktune_type; };
template <class ktune_A> struct ktune_member<ktune_A&> : ktune_member<ktune_A> {};
template <int ktune_n, class ktune_F> struct ktune_nth;
template <int ktune_n, class ktune_A, class... ktune_R>
struct ktune_nth<ktune_n, void(ktune_A, ktune_R...)> : ktune_nth<ktune_n - 1, void(ktune_R...)> {};
template <class ktune_A, class... ktune_R>
struct ktune_nth<0, void(ktune_A, ktune_R...)> : ktune_held<ktune_A> {};
#define __builtin_types_compatible_p(a, b) ktune_same<a, b>::ktune_is
#define __builtin_offsetof(a, b) __INTADDR__(&((a*)0)->b)
#define __typeof__(a) ktune_member<decltype(a)>::ktune_type
)";

/// The name that a declaration gives: its last word ahead of any `[` or `=`.
std::string declared_name(TokenSpan declaration) {
    std::string name;
    for (const auto& token : declaration) {
        if (token == "[" || token == "=") break;
        if (is_word_token(token)) name = token;
    }
    return name;
}

/// Each becomes a macro of `facts`. Gives the values that they are tried with.
std::vector<std::string> add_template_macros(KernelFacts& facts, const MacroValues& given) {
    const auto head = facts.functions.front().head;
    std::vector<std::string> values;
    if (head.size() < 2 || head[0] != "template") return values;
    const TokenSpan list(head.begin() + 2, std::find(head.begin() + 2, head.end(), ">"));
    for (const auto part : split_tokens(list, ",")) {
        if (part.empty()) continue;
        const bool is_type = part[0] == "typename" || part[0] == "class";
        SourceMacro macro{.name = declared_name(part),
                          .value = is_type ? "float" : "1",
                          .use = is_type ? SourceMacro::Use::type : SourceMacro::Use::tunable};
        if (part[0] == "bool") macro.cases = {0, 1};
        if (given.contains(macro.name)) {
            macro.value = given.at(macro.name);
            macro.origin = SourceMacro::Origin::given;
        } else if (part.size() > 2 && part.rbegin()[1] == "=" &&
                   (whole_token(part.back()) || find_type(part.back()))) {
            macro.value = part.back();
            macro.origin = SourceMacro::Origin::fallback;
        }
        values.push_back(cuda_spelling(macro.value));
        facts.macros.push_back(std::move(macro));
    }
    return values;
}

std::vector<TokenSpan> parameters_of(const OutlinedFunction& kernel) {
    const TokenSpan head = kernel.head;
    const std::size_t open = std::ranges::find(head, kernel.name) - head.begin() + 1;
    const auto inside = head.subspan(open + 1, token_end(head, open) - open - 2);
    if (inside.empty() || (inside.size() == 1 && inside[0] == "void")) return {};
    return split_tokens(inside, ",");
}

/// The `__constant__` variables that the kernel reads and the source leaves to the host to fill.
std::vector<std::string> unfilled_constants(const KernelFacts& facts, const Outline& outline) {
    std::vector<std::string> names;
    for (const auto& [scope, tokens] : outline.variables) {
        const auto name = declared_name(tokens);
        if (std::ranges::count(tokens, "__constant__") != 0 &&
            std::ranges::count(tokens, "=") == 0 && facts.says({name}))
            names.push_back(scope + name);
    }
    return names;
}

}  // namespace

std::vector<SourceLine> in_opencl_words(std::vector<SourceLine> lines) {
    static const std::map<std::string, std::string> indices{{"threadIdx", "get_local_id"},
                                                            {"blockIdx", "get_group_id"},
                                                            {"blockDim", "get_local_size"},
                                                            {"gridDim", "get_num_groups"}};
    static const std::map<std::string, std::string> words{{"__shared__", "local"},
                                                          {"__syncthreads", "barrier"},
                                                          {"__launch_bounds__", "__attribute__"},
                                                          {"__align__", "__attribute__"}};
    static const std::set<std::string> casts{"int", "unsigned", "long", "size_t", "uint"};
    for (auto& line : lines) {
        const auto old = std::exchange(line.tokens, {});
        for (auto token = old.begin(); token != old.end(); ++token) {
            const auto left = old.end() - token;
            if (indices.contains(*token) && left > 2 && token[1] == ".") {
                const auto axis = std::to_string(token[2][0] - 'x');
                line.tokens.insert(line.tokens.end(), {indices.at(*token), "(", axis, ")"});
                token += 2;
            } else if (*token == "static_cast" && std::find(token, old.end(), ">") != old.end()) {
                token = std::find(token, old.end(), ">");
            } else if (token->starts_with("__shfl") || token->starts_with("__ballot")) {
                line.tokens.push_back("sub_group" + *token);
            } else if (!casts.contains(*token) || left < 2 || token[1] != "(") {
                line.tokens.push_back(words.contains(*token) ? words.at(*token) : *token);
            }
        }
    }
    return lines;
}

void learn_cuda_kernel(KernelFacts& facts, const std::string& qualified, const std::string& text,
                       const Outline& outline, const MacroValues& given, const Compiler& compiler) {
    const auto values = add_template_macros(facts, given);
    std::vector<std::string> names;
    names.reserve(values.size());
    for (const auto& macro : facts.macros) names.push_back(macro.name);
    const auto with = [&](const std::vector<std::string>& list) {
        return list.empty() ? qualified : fmt::format("{}<{}>", qualified, fmt::join(list, ", "));
    };
    facts.launched = with(names);

    auto source = text + cuda_type_traits;
    for (const auto& scope : outline.namespaces)
        source += fmt::format("using namespace {};\n", scope);
    const auto parameters = parameters_of(facts.functions.front());
    const auto symbols = unfilled_constants(facts, outline);
    std::vector<std::string> questions;
    for (std::size_t i = 0; i < parameters.size() + symbols.size(); ++i) {
        const bool is_symbol = i >= parameters.size();
        const auto held =
            is_symbol ? fmt::format("ktune_held<decltype({})>", symbols[i - parameters.size()])
                      : fmt::format("ktune_nth<{}, decltype({})>", i, with(values));
        source += fmt::format("typedef {}::ktune_type ktune_argument_{};\n", held, i);
        questions.push_back(is_symbol ? fmt::format("sizeof({})", symbols[i - parameters.size()])
                                      : held + "::ktune_points");
        questions.push_back(held + "::ktune_const");
    }
    const auto reply = compiler(source, questions);
    if (reply.contains("log")) {
        throw InputError(
            fmt::format("{} does not build:\n{:.2000}\nGive a template's arguments with "
                        "--define NAME=VALUE.",
                        with(values), reply["log"].get<std::string>()));
    }
    const std::vector<std::size_t> numbers = reply.at("numbers");
    Json kernel{{"arguments", Json::array()}};
    for (std::size_t i = 0; 2 * i < numbers.size(); ++i) {
        const bool points = numbers[2 * i] != 0;
        kernel["arguments"].push_back(
            {{"name", i < parameters.size() ? declared_name(parameters[i])
                                            : symbols[i - parameters.size()]},
             {"type", fmt::format("ktune_argument_{}{}", i, points ? "*" : "")},
             {"space", points ? "global" : "private"},
             {"has_access", false},
             {"read_only", numbers[2 * i + 1] != 0},
             {"write_only", false}});
    }
    facts.arguments = learn_arguments(kernel, source, outline, compiler);
    auto& list = facts.arguments.list;
    for (std::size_t i = 0; i < list.size(); ++i) {
        list[i].spelling = "type like its own";
        if (i >= parameters.size())
            facts.symbols.push_back({list[i].name, list[i].type, numbers[2 * i]});
    }
    list.resize(parameters.size());
}

}  // namespace ktune
