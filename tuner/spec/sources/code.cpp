#include "tuner/spec/sources/code.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace ktune {
namespace {

using CodeTokens = std::span<const std::string_view>;

bool is_code_letter(unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
}

/// The place of the first `closer` from `place` on that no backslash escapes, or of the line's end.
std::size_t end_within_line(std::string_view text, std::size_t place, char closer) {
    while (place < text.size() && text[place] != closer && text[place] != '\n')
        place += text[place] == '\\' ? 2 : 1;
    return std::min(place, text.size());
}

/// Takes a bracketed group off the front of `rest`, and gives its inside.
CodeTokens take_group(CodeTokens& rest, std::string_view opener, std::string_view closer) {
    if (rest.empty() || rest[0] != opener) return {};
    std::size_t end = 1;
    for (int depth = 1; end < rest.size(); ++end) {
        depth += static_cast<int>(rest[end] == opener) - static_cast<int>(rest[end] == closer);
        if (depth == 0) break;
    }
    const auto inside = rest.subspan(1, end - 1);
    rest = rest.subspan(std::min(end + 1, rest.size()));
    return inside;
}

std::vector<CodeTokens> split_at_commas(CodeTokens rest) {
    std::vector<CodeTokens> parts;
    while (!rest.empty()) {
        const auto start = rest;
        while (!rest.empty() && rest[0] != ",") {
            if (rest[0] == "(") {
                take_group(rest, "(", ")");
            } else {
                rest = rest.subspan(1);
            }
        }
        parts.push_back(start.first(start.size() - rest.size()));
        rest = rest.subspan(rest.empty() ? 0 : 1);
    }
    return parts;
}

KernelArgument read_kernel_argument(CodeTokens rest) {
    KernelArgument argument;
    while (!rest.empty() && rest[0] != "[") {
        const auto word = rest[0];
        const auto bare = word.substr(word.starts_with("__") ? 2 : 0);
        rest = rest.subspan(1);
        if (bare == "attribute__") {
            take_group(rest, "(", ")");
        } else if (bare == "global" || bare == "constant" || bare == "local") {
            argument.space = bare;
            argument.read_only |= bare == "constant";
        } else if (word == "const") {
            argument.read_only |= !argument.is_pointer;
        } else if (word == "*") {
            argument.is_pointer = true;
        } else if (bare != "restrict" && bare != "restrict__" && bare != "private" &&
                   word != "volatile" && word != "#") {
            argument.type += (argument.type.empty() ? "" : " ") + argument.name;
            argument.name = word;
        }
    }
    argument.is_pointer |= !rest.empty();
    return argument;
}

}  // namespace

std::string blank_comments(std::string text) {
    for (std::size_t place = 0; (place = text.find_first_of("/\"'", place)) != std::string::npos;) {
        auto end = place + 1;
        if (text[place] != '/') {
            place = end_within_line(text, end, text[place]) + 1;
            continue;
        }
        if (text[end] == '/') {
            end = end_within_line(text, end, '\n');
        } else if (text[end] == '*') {
            end = std::min(text.find("*/", end + 1), text.size() - 2) + 2;
        } else {
            place = end;
        }
        for (; place < end; ++place) {
            if (text[place] == '\n') continue;
            // A comment does not end the directive that it stands in.
            text[place] = place + 1 < end && text[place + 1] == '\n' ? '\\' : ' ';
        }
    }
    return text;
}

std::size_t logical_line_end(std::string_view text, std::size_t start) {
    auto end = text.find('\n', start);
    while (end != std::string_view::npos && end > start && text[end - 1] == '\\')
        end = text.find('\n', end + 1);
    return std::min(end, text.size());
}

std::vector<std::string_view> code_tokens(std::string_view code) {
    // Compilers accept a no-break space, which code copied from a web page often has.
    constexpr std::string_view spaces = " \t\n\v\f\\\xC2\xA0";
    std::vector<std::string_view> tokens;
    for (std::size_t place = 0;
         (place = code.find_first_not_of(spaces, place)) != std::string_view::npos;
         place += tokens.back().size()) {
        auto end = place + 1;
        if (code[place] == '"' || code[place] == '\'') {
            end = end_within_line(code, end, code[place]) + 1;
        } else if (is_code_letter(code[place])) {
            const bool is_number = std::isdigit(code[place]) != 0;
            while (end < code.size() && (is_code_letter(code[end]) ||
                                         (is_number && (code[end] == '.' || code[end] == '\''))))
                ++end;
        }
        tokens.push_back(code.substr(place, end - place));
    }
    return tokens;
}

std::vector<KernelSignature> find_kernels(std::string_view code) {
    const auto tokens = code_tokens(code);
    std::vector<KernelSignature> kernels;
    for (CodeTokens rest = tokens; !rest.empty();) {
        // The head of a declaration is all that stands before its body or its semicolon.
        const CodeTokens head(rest.begin(), std::ranges::find_if(rest, [](auto token) {
                                  return token == "{" || token == ";";
                              }));
        rest = rest.subspan(head.size());
        auto declarator = CodeTokens(
            std::ranges::find_if(
                head, [](auto token) { return token == "kernel" || token == "__kernel"; }),
            head.end());
        if (declarator.empty() || rest.empty() || rest[0] == ";") {
            rest = rest.subspan(rest.empty() ? 0 : 1);
            continue;
        }
        take_group(rest, "{", "}");
        KernelSignature kernel{.conditional = std::ranges::count(declarator, "#") != 0};
        while (!declarator.empty()) {
            const auto word = declarator[0];
            declarator = declarator.subspan(1);
            if (declarator.empty() || declarator[0] != "(") continue;
            const auto group = take_group(declarator, "(", ")");
            if (word == "__attribute__") continue;
            kernel.name = word;
            kernel.arguments.clear();
            for (const auto part : split_at_commas(group)) {
                if (part.size() != 1 || part[0] != "void")
                    kernel.arguments.push_back(read_kernel_argument(part));
            }
        }
        if (!kernel.name.empty()) kernels.push_back(std::move(kernel));
    }
    return kernels;
}

}  // namespace ktune
