#include "tuner/spec/sources/declaration.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include "tuner/base/error.hpp"
#include "tuner/spec/sources/code.hpp"

namespace ktune {
namespace {

bool is_c_word(std::string_view token) {
    return std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_';
}

std::optional<Type> plain_struct(std::span<const std::string_view> body) try {
    std::vector<StructField> fields;
    while (!body.empty()) {
        const std::size_t length = std::ranges::find(body, ";") - body.begin();
        const auto declaration = parse_declaration(body.first(length));
        const auto type = declaration ? find_type(declaration->type) : std::nullopt;
        if (!type || length == body.size()) return std::nullopt;
        for (const auto& field : declaration->fields)
            fields.push_back({field.name, *type, field.shape});
        body = body.subspan(length + 1);
    }
    if (fields.empty()) return std::nullopt;
    return struct_type(lay_out("the kernel's struct", std::move(fields)));
} catch (const InputError&) {
    return std::nullopt;
}

}  // namespace

std::optional<FieldDeclaration> parse_declaration(std::span<const std::string_view> tokens) {
    constexpr std::size_t most_dimensions = 8;
    if (!tokens.empty() && tokens.back() == ";") tokens = tokens.first(tokens.size() - 1);
    FieldDeclaration declaration;
    for (; tokens.size() > 1 && is_c_word(tokens[0]) && is_c_word(tokens[1]);
         tokens = tokens.subspan(1)) {
        if (tokens[0] == "struct" || tokens[0] == "signed" || tokens[0] == "volatile") continue;
        declaration.type += declaration.type.empty() ? "" : " ";
        declaration.type += tokens[0];
    }
    if (declaration.type == "unsigned") declaration.type = "uint";
    while (!declaration.type.empty() && !tokens.empty() && is_c_word(tokens[0])) {
        StructField field{.name = std::string(tokens[0])};
        for (tokens = tokens.subspan(1); tokens.size() > 2 && tokens[0] == "[" && tokens[2] == "]";
             tokens = tokens.subspan(3)) {
            const auto* last = tokens[1].data() + tokens[1].size();
            auto& length = field.shape.emplace_back();
            if (std::from_chars(tokens[1].data(), last, length).ptr != last || length == 0 ||
                field.shape.size() > most_dimensions)
                return std::nullopt;
        }
        declaration.fields.push_back(std::move(field));
        if (tokens.empty()) return declaration;
        if (tokens[0] != ",") break;
        tokens = tokens.subspan(1);
    }
    return std::nullopt;
}

std::map<std::string, Type> find_plain_structs(std::string_view code) {
    const auto tokens = code_tokens(code);
    std::map<std::string, Type> structs;
    std::set<std::string> seen;
    for (auto next = tokens.begin(); tokens.end() - next > 3; ++next) {
        if (*next != "struct" || (next[1] != "{" && next[2] != "{")) continue;
        std::vector<std::string> names;
        if (next[1] != "{") names.push_back("struct " + std::string(*++next));
        const auto open = next + 2;
        const auto close = std::find(open, tokens.end(), "}");
        if (tokens.end() - close < 3) break;
        // An attribute there may change the layout.
        const bool is_typedef = close[2] == ";" && is_c_word(close[1]);
        if (is_typedef) names.emplace_back(close[1]);
        const auto type =
            is_typedef || close[1] == ";" ? plain_struct({open, close}) : std::nullopt;
        for (const auto& name : names) {
            structs.erase(name);
            if (seen.insert(name).second && type) structs[name] = *type;
        }
        next = close;
    }
    return structs;
}

}  // namespace ktune
