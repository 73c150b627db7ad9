#include "tuner/capture/group_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "tuner/spec/sources/code.hpp"

namespace ktune::capture {
namespace {

using Words = std::span<const std::string_view>;

/// Names that tell of groups wherever they stand. Assembly and an alias can hide any of them.
constexpr auto group_words =
    std::to_array<std::string_view>({"local", "__local", "address_space", "opencl_local", "asm",
                                     "__asm", "__asm__", "alias", "__alias__", "weakref"});

/// How the names begin of the variables in which drivers keep the group.
constexpr auto group_variables =
    std::to_array<std::string_view>({"__spirv", "_local_", "_group_id", "_num_groups"});

/// How the names of such functions begin. Fences tell of work-items that wait for each other, and
/// the order of `printf`'s lines follows the groups.
constexpr auto group_functions = std::to_array<std::string_view>({"get_local_",
                                                                  "get_enqueued_",
                                                                  "get_group_id",
                                                                  "get_num_groups",
                                                                  "get_num_sub_groups",
                                                                  "get_max_sub_group_",
                                                                  "get_sub_group_",
                                                                  "get_kernel_",
                                                                  "barrier",
                                                                  "work_group_",
                                                                  "sub_group_",
                                                                  "async_work_group_",
                                                                  "wait_group_events",
                                                                  "mem_fence",
                                                                  "read_mem_fence",
                                                                  "write_mem_fence",
                                                                  "atomic_work_item_fence",
                                                                  "enqueue_kernel",
                                                                  "printf",
                                                                  "reqd_work_group_size",
                                                                  "intel_",
                                                                  "amd_",
                                                                  "arm_",
                                                                  "qcom_",
                                                                  "img_matmul"});

/// Keywords that a bracket follows. Other such names that begin with `_` are a driver's own.
constexpr auto bracketed_keywords = std::to_array<std::string_view>(
    {"__attribute__", "__attribute", "_Pragma", "__typeof__", "__typeof", "__alignof__", "_Alignas",
     "_Alignof", "_Static_assert", "_Generic", "__aligned__", "__builtin_expect"});

bool is_word(std::string_view token) {
    return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
}

/// Also as in `(name)(..)`.
bool is_called(Words words, std::size_t at) {
    const auto next = std::find_if(words.begin() + at + 1, words.end(),
                                   [](std::string_view word) { return word != ")"; });
    return next != words.end() && *next == "(";
}

int bracket_step(std::string_view token) {
    return static_cast<int>(token == "(" || token == "[" || token == "{") -
           static_cast<int>(token == ")" || token == "]" || token == "}");
}

/// What stands at the top of a source, up to a semicolon or the end of a function's body.
struct Declaration {
    Words words;
    std::set<std::string_view> names;  ///< All that it declares, and perhaps more.
    bool has_body = false;
};

std::set<std::string_view> declared_names(Words words) {
    std::vector<std::string_view> head;
    int depth = 0;
    std::optional<int> left_out_from;
    for (const auto word : words) {
        if (!left_out_from && (word == "{" || word.starts_with("__attribute")))
            left_out_from = depth;
        depth += bracket_step(word);
        if (!left_out_from) head.push_back(word);
        if (left_out_from == depth && bracket_step(word) < 0) left_out_from.reset();
    }
    std::set<std::string_view> names;
    depth = 0;
    for (std::size_t at = 0; at + 1 < head.size(); ++at) {
        depth += bracket_step(head[at]);
        const bool ends_name = head[at + 1].find_first_of(";,=[") == 0;
        if (is_word(head[at]) && (is_called(head, at) || (depth == 0 && ends_name))) {
            names.insert(head[at]);
        }
    }
    return names;
}

std::vector<Declaration> split_declarations(Words words) {
    std::vector<Declaration> declarations;
    std::size_t start = 0;
    int depth = 0;
    bool in_body = false;
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (depth == 0 && words[at] == "{") {
            const auto head = words.subspan(start, at - start);
            in_body = head.empty() || (head.back() == ")" && std::ranges::count(head, "=") == 0);
        }
        depth += bracket_step(words[at]);
        const bool ends = depth == 0 && (words[at] == ";" || (in_body && words[at] == "}"));
        if (!ends && at + 1 < words.size()) continue;
        const auto own = words.subspan(start, at + 1 - start);
        declarations.push_back({own, declared_names(own), in_body});
        start = at + 1;
        in_body = false;
    }
    return declarations;
}

class Reach {
public:
    explicit Reach(Words words) : declarations_(split_declarations(words)) {
        for (const auto& declaration : declarations_) {
            for (const auto name : declaration.names) by_name_[name].push_back(&declaration);
            // Nothing says who uses it, so any kernel may.
            if (declaration.names.empty()) by_name_[""].push_back(&declaration);
        }
    }

    [[nodiscard]] bool defines(std::string_view name) const {
        const auto found = by_name_.find(name);
        return found != by_name_.end() &&
               std::ranges::any_of(found->second, [](const auto* one) { return one->has_body; });
    }

    [[nodiscard]] std::optional<std::string> group_use_from(std::string_view kernel) const {
        std::vector<std::string_view> queue{kernel, ""};
        std::set<std::string_view> seen(queue.begin(), queue.end());
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const auto name = queue[next];
            if (!by_name_.contains(name)) continue;
            for (const auto* declaration : by_name_.at(name)) {
                const auto words = declaration->words;
                for (std::size_t at = 0; at < words.size(); ++at) {
                    if (tells_of_groups(words, at)) {
                        const bool is_direct = name == kernel || name.empty();
                        return fmt::format("it uses {}{}{}", words[at], is_direct ? "" : " in ",
                                           is_direct ? "" : name);
                    }
                    if (seen.insert(words[at]).second) queue.push_back(words[at]);
                }
            }
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] bool tells_of_groups(Words words, std::size_t at) const {
        const auto word = words[at];
        if (!is_word(word)) return false;
        const auto begins = [&](std::string_view start) { return word.starts_with(start); };
        if (std::ranges::count(group_words, word) != 0) return true;
        if (std::ranges::any_of(group_variables, begins)) return true;
        if (!is_called(words, at)) return false;
        if (word[0] != '_') return std::ranges::any_of(group_functions, begins);
        return !defines(word) && std::ranges::count(bracketed_keywords, word) == 0;
    }

    std::vector<Declaration> declarations_;
    std::map<std::string_view, std::vector<const Declaration*>> by_name_;
};

}  // namespace

std::optional<std::string> find_group_use(std::string_view code, const std::string& kernel) {
    const auto words = code_tokens(code);
    const Reach reach(words);
    if (!reach.defines(kernel)) return "its definition was not found in the source";
    return reach.group_use_from(kernel);
}

}  // namespace ktune::capture
