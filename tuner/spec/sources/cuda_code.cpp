#include "tuner/spec/sources/cuda_code.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "tuner/spec/sources/cuda_library.hpp"

namespace ktune {
namespace {

using CudaTokens = std::span<const std::string_view>;
using CudaNames = std::set<std::string_view>;

/// The same text, with spaces for its directives.
std::string without_directives(std::string text) {
    bool is_continued = false;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        const auto first = text.find_first_not_of(" \t", start);
        if (!is_continued && (first >= end || text[first] != '#')) continue;
        is_continued = end > start && text[end - 1] == '\\';
        text.replace(start, end - start, end - start, ' ');
    }
    return text;
}

/// A function's declaration or definition that stands in no class.
struct FreeFunction {
    std::string_view name;
    std::string scope;  ///< `outer::inner::`
    CudaTokens head;
    CudaTokens whole;
};

/// The name ahead of the brackets that end `head`, or nothing if it is no function's.
std::string_view function_name(CudaTokens head) {
    while (!head.empty() && (head.back() == "const" || head.back() == "noexcept"))
        head = head.first(head.size() - 1);
    if (head.empty() || head.back() != ")") return {};
    std::size_t place = head.size();
    for (int depth = 0; place-- > 0;) {
        depth += static_cast<int>(head[place] == ")") - static_cast<int>(head[place] == "(");
        if (depth == 0) break;
    }
    return place >= 2 && place < head.size() ? head[place - 1] : std::string_view();
}

/// None if the braces do not pair, as when the branches of an `#if` each open one.
std::vector<FreeFunction> free_functions(CudaTokens tokens) {
    std::vector<FreeFunction> functions;
    std::vector<std::string> scopes{""};
    for (std::size_t start = 0, place = 0; place < tokens.size(); ++place) {
        const auto token = tokens[place];
        if (token != ";" && token != "{" && token != "}") continue;
        const auto head = tokens.subspan(start, place - start);
        const auto word = std::ranges::find(head, "namespace");
        if (token == "}") {
            scopes.pop_back();
            if (scopes.empty()) return {};
        } else if (token == "{" &&
                   (word != head.end() || (!head.empty() && head.back() == "\"C\""))) {
            std::string name;
            for (auto part = word; part != head.end() && ++part != head.end();) name += *part;
            scopes.push_back(scopes.back() + name + (name.empty() ? "" : "::"));
        } else {
            for (int depth = token == "{" ? 1 : 0; depth > 0;) {
                if (++place == tokens.size()) return {};
                depth +=
                    static_cast<int>(tokens[place] == "{") - static_cast<int>(tokens[place] == "}");
            }
            if (const auto name = function_name(head); !name.empty()) {
                functions.push_back(
                    {name, scopes.back(), head, tokens.subspan(start, place + 1 - start)});
            }
        }
        start = place + 1;
    }
    return scopes.size() == 1 ? functions : std::vector<FreeFunction>();
}

/// Which names lead to which, through macros and through the functions that are added.
class NameGraph {
public:
    explicit NameGraph(const std::vector<Definition>& macros) {
        for (const auto& macro : macros) add(macro.name, code_tokens(macro.text));
    }

    void add(std::string_view name, CudaTokens leads_to) {
        links_[name].insert(leads_to.begin(), leads_to.end());
    }

    [[nodiscard]] CudaNames reached_from(CudaTokens start) const {
        CudaNames reached;
        for (std::vector<std::string_view> open(start.begin(), start.end()); !open.empty();) {
            const auto name = open.back();
            open.pop_back();
            const auto links = links_.find(name);
            if (reached.insert(name).second && links != links_.end())
                open.insert(open.end(), links->second.begin(), links->second.end());
        }
        return reached;
    }

private:
    std::map<std::string_view, CudaNames> links_;
};

/// Whether a head has only what a host function's may have. A macro may hide any declaration.
bool may_be_hosts(const CudaNames& head) {
    return std::ranges::none_of(
        std::initializer_list<std::string_view>{"__global__", "__device__", "__constant__",
                                                "__shared__", "constexpr", "operator", "typedef",
                                                "using", "struct", "class", "static_assert", ";"},
        [&](auto word) { return head.contains(word); });
}

/// `T` and `n` in `template <class T, int n = 4>`.
void add_template_parameters(CudaTokens tokens, std::set<std::string>& names) {
    for (std::size_t start = 0; start + 1 < tokens.size(); ++start) {
        if (tokens[start] != "template" || tokens[start + 1] != "<") continue;
        bool in_default = false;
        for (std::size_t i = start + 2, depth = 1; i < tokens.size() && depth > 0; ++i) {
            const auto token = tokens[i];
            if (depth == 1 && (token == "," || token == ">" || token == "=")) {
                if (!in_default) names.emplace(tokens[i - 1]);
                in_default = token == "=";
            }
            depth += token == "<" ? 1 : 0;
            depth -= token == ">" ? 1 : 0;
            if (token == "{" || token == ";") break;
        }
    }
}

}  // namespace

void finish_cuda_source(KernelSource& source) {
    const auto code = without_directives(source.text);
    const auto tokens = code_tokens(code);
    add_template_parameters(tokens, source.template_parameters);

    const NameGraph macros(source.definitions);
    auto calls = macros;
    std::vector<FreeFunction> unmarked;
    std::vector<std::string_view> device_code;
    const auto* copied = tokens.data();
    for (const auto& function : free_functions(tokens)) {
        const auto head = macros.reached_from(function.head);
        if (head.contains("__global__") && function.whole.back() == "}") {
            // Only the compiler knows its arguments.
            source.kernels.push_back(
                {.name = function.scope + std::string(function.name), .conditional = true});
        }
        if (!may_be_hosts(head)) continue;
        unmarked.push_back(function);
        calls.add(function.name, function.whole);
        device_code.insert(device_code.end(), copied, function.whole.data());
        copied = function.whole.data() + function.whole.size();
    }
    device_code.insert(device_code.end(), copied, tokens.data() + tokens.size());

    // A function with no mark that device code calls is built for the device.
    const auto used = calls.reached_from(device_code);
    for (const auto& function : unmarked) {
        if (used.contains(function.name)) continue;
        for (const auto token : function.whole) {
            const auto start = source.text.begin() + (token.data() - code.data());
            std::replace_if(
                start, start + std::ssize(token), [](char c) { return c != '\n'; }, ' ');
        }
    }
    source.prelude = cuda_prelude(source.text);
}

}  // namespace ktune
