#include "tuner/draft/open_macros.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <span>

#include "tuner/plan/type.hpp"

namespace ktune {
namespace {

/// `words` has a space on either side of each.
bool is_listed(std::string_view word, std::string_view words) {
    return words.find(" " + std::string(word) + " ") != std::string_view::npos;
}

bool is_identifier_token(std::string_view token) {
    return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
}

bool is_qualifier(std::string_view word) {
    return is_listed(word.substr(word.starts_with("__") ? 2 : 0),
                     " global local constant private const volatile restrict restrict__ static "
                     "inline kernel typedef read_only write_only read_write ");
}

bool is_builtin_type(std::string_view word) {
    return find_type(word) || word.ends_with("_t") || word.starts_with("atomic_") ||
           is_listed(word, " void bool signed unsigned struct union enum ");
}

bool is_statement_word(std::string_view word) {
    return is_listed(
        word, " if else for while do switch case default break continue return goto sizeof asm ");
}

bool is_predefined(std::string_view word) {
    const auto begins = [&](std::string_view prefix) { return word.starts_with(prefix); };
    const auto prefixes = {"_",     "cl_", "CL_",      "CLK_",  "FLT_",    "DBL_",
                           "HALF_", "FP_", "HUGE_VAL", "ONCE_", "memory_", "M_PI",
                           "M_E",   "M_L", "M_SQRT",   "M_1_",  "M_2_"};
    return std::ranges::any_of(prefixes, begins) ||
           is_listed(word,
                     " true false NULL NAN INFINITY MAXFLOAT CHAR_BIT CHAR_MIN CHAR_MAX SCHAR_MIN "
                     "SCHAR_MAX UCHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX INT_MIN INT_MAX UINT_MAX "
                     "LONG_MIN LONG_MAX ULONG_MAX defined ");
}

class OpenMacroFinder {
public:
    explicit OpenMacroFinder(const KernelSource& source) : text_(source.text) {
        for (std::size_t place = 0; (place = text_.find("\\\n", place)) != std::string::npos;)
            text_.replace(place, 2, "  ");
        for (std::size_t start = 0, end = 0; start < text_.size(); start = end + 1) {
            end = std::min(text_.find('\n', start), text_.size());
            read_line(code_tokens(std::string_view(text_).substr(start, end - start)));
        }
        code_.resize(code_.size() + 2, ";");
        for (const auto& definition : source.definitions) read_definition(definition);
        find_types();
        find_declarations();
    }

    std::vector<OpenMacro> open() {
        for (std::size_t place = 1; place + 2 < code_.size(); ++place) {
            const auto word = code_[place];
            const bool is_member =
                code_[place - 1] == "." || (code_[place - 1] == ">" && code_[place - 2] == "-");
            if (!is_member && code_[place + 1] != "(")
                note(word, types_.contains(word) ? OpenMacro::Use::type : OpenMacro::Use::number);
        }
        for (const auto& [word, use] : tested_) note(word, use);
        return found_;
    }

private:
    void read_line(std::span<const std::string_view> words) {
        if (words.empty() || words[0] != "#") {
            code_.insert(code_.end(), words.begin(), words.end());
        } else if (words.size() > 3 && words[1] == "define") {
            auto body = words.subspan(3);
            if (body[0] == "(" && body[0].begin() == words[2].end()) {
                const auto close = std::ranges::find(body, ")");
                declared_.insert(body.begin(), close);
                body = {close, body.end()};
            }
            code_.insert(code_.end(), body.begin(), body.end());
            code_.emplace_back(";");
        } else if (words.size() == 4 && words[1] == "pragma" && words[2] == "unroll") {
            code_.insert(code_.end(), {";", words[3], ";"});
        } else if (words.size() > 2 && (words[1].starts_with("if") || words[1] == "elif")) {
            const bool asks_presence =
                words[1].ends_with("def") || std::ranges::count(words, "defined") != 0;
            for (const auto word : words.subspan(2))
                tested_.emplace_back(
                    word, asks_presence ? OpenMacro::Use::presence : OpenMacro::Use::condition);
        }
    }

    void read_definition(const Definition& definition) {
        const auto yields = [&](const MacroTest& test) {
            return test.name == definition.name && !test.defined;
        };
        if (std::ranges::any_of(definition.under, yields) && !definition.text.empty()) {
            fallbacks_.emplace(definition.name, definition.text);
        } else {
            declared_.insert(definition.name);
        }
    }

    static bool is_own_name(std::string_view word) {
        return is_identifier_token(word) && !is_qualifier(word) && !is_builtin_type(word) &&
               !is_statement_word(word) && !is_predefined(word);
    }

    /// A type stands before a name, or between a qualifier and a star.
    void find_types() {
        for (std::size_t place = 1; place + 1 < code_.size(); ++place) {
            const auto next = code_[place + 1];
            if (is_own_name(code_[place]) && (is_own_name(next) || is_qualifier(next) ||
                                              (next == "*" && is_qualifier(code_[place - 1])))) {
                types_.insert(code_[place]);
            }
        }
    }

    /// A name is declared after a type, or after a comma of a list that began with one.
    void find_declarations() {
        std::vector<bool> in_list{false};  // For each open bracket.
        bool expects_name = false;
        for (std::size_t place = 1; place + 1 < code_.size(); ++place) {
            const auto word = code_[place];
            const bool is_tag = is_listed(code_[place - 1], " struct union enum ");
            const bool ends_typedef = code_[place - 1] == "}" && code_[place + 1] == ";";
            const bool has_type = expects_name && code_[place - 1] != ",";
            if (is_own_name(word) &&
                (is_tag || ends_typedef || has_type || (expects_name && !types_.contains(word)))) {
                declared_.insert(word);
                in_list.back() = !is_tag && !ends_typedef;
                expects_name = is_tag;
            } else if (is_builtin_type(word) || types_.contains(word)) {
                expects_name = true;
            } else if (word == "{" || word == "(" || word == "[") {
                expects_name =
                    word == "{" && (code_[place - 1] == "enum" || code_[place - 2] == "enum");
                in_list.push_back(false);
            } else if (word == ",") {
                expects_name = in_list.back();
            } else if (word != "*" && !(is_qualifier(word) && has_type)) {
                expects_name = false;
                if (word == ";") in_list.back() = false;
                if (in_list.size() > 1 && (word == "}" || word == ")" || word == "]"))
                    in_list.pop_back();
            }
        }
    }

    void note(std::string_view word, OpenMacro::Use use) {
        if (!is_own_name(word) || !declared_.insert(word).second) return;
        const auto fallback = fallbacks_.find(word);
        OpenMacro macro{std::string(word), use,
                        fallback == fallbacks_.end() ? "" : std::string(fallback->second)};
        if (find_type(macro.fallback)) macro.use = OpenMacro::Use::type;
        if (use == OpenMacro::Use::presence && !macro.fallback.empty())
            macro.use = OpenMacro::Use::condition;
        found_.push_back(std::move(macro));
    }

    std::string text_;
    std::vector<std::string_view> code_{";", ";"};  ///< With the bodies of macros.
    std::vector<std::pair<std::string_view, OpenMacro::Use>> tested_;
    std::set<std::string_view> declared_;
    std::set<std::string_view> types_;
    std::map<std::string_view, std::string_view> fallbacks_;
    std::vector<OpenMacro> found_;
};

}  // namespace

std::vector<OpenMacro> find_open_macros(const KernelSource& source) {
    return OpenMacroFinder(source).open();
}

}  // namespace ktune
