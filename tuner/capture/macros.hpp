#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ktune::capture {

/// What a device's compiler defines for the names that it was asked about.
using DeviceMacros = std::map<std::string, std::optional<std::string>>;

struct Token {
    std::string text;        ///< Empty where a directive stood.
    bool is_spaced = false;  ///< White space comes before it.
    bool is_spent = false;   ///< It named a macro inside that macro, so it is never expanded.
};

using Tokens = std::vector<Token>;

/// The tokens of code that has no comments.
[[nodiscard]] Tokens split_code(std::string_view code);

/// The macros of one source, as far as it has been read. Failures throw Error.
class Macros {
public:
    /// A name that matters, and that is neither the source's nor in `device`, is taken to be
    /// undefined and added to `unknown`.
    Macros(const DeviceMacros& device, std::set<std::string>& unknown)
        : device_(device), unknown_(unknown) {}

    /// `line` is what follows `#define`.
    void define(std::span<const Token> line);
    void undefine(const std::string& name);
    [[nodiscard]] bool is_defined(const std::string& name);

    [[nodiscard]] Tokens expand(const Tokens& tokens);

    /// Also turns each `defined` into 1 or 0, and expands the device's macros.
    [[nodiscard]] Tokens expand_condition(const Tokens& tokens);

private:
    struct Macro {
        std::optional<std::vector<std::string>> parameters;
        bool is_variadic = false;
        Tokens body;
        bool is_open = false;  ///< Its expansion is being read.
    };

    class Input;

    [[nodiscard]] const std::optional<std::string>& of_device(const std::string& name);
    [[nodiscard]] Macro* find(const std::string& name);
    [[nodiscard]] Token read_defined(Input& input);
    [[nodiscard]] static std::vector<Tokens> read_arguments(Input& input, const Macro& macro);
    [[nodiscard]] Tokens substitute(const Macro& macro, const std::vector<Tokens>& arguments);
    void note_pasted(const Tokens& argument);

    const DeviceMacros& device_;
    std::set<std::string>& unknown_;
    std::map<std::string, std::optional<Macro>> own_;  ///< Without a Macro after `#undef`.
    std::map<std::string, Macro> devices_used_;
    bool in_condition_ = false;
    std::size_t depth_ = 0;
    std::size_t made_tokens_ = 0;
};

}  // namespace ktune::capture
