#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "tuner/spec/programs.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t longest_cuda_name = 1000;

bool names_cuda_source(const Field& table) {
    for (const auto& field : table.entries()) {
        const bool holds_launches = field.key == "launch" || field.key == "step";
        if (!holds_launches && field.key != "source") continue;
        for (const auto& item : field.list()) {
            if (item.kind == Field::Kind::table
                    ? holds_launches && names_cuda_source(item)
                    : item.held.is_string() && item.held.text().ends_with(".cu"))
                return true;
        }
    }
    return false;
}

/// Whether `text` has only letters, digits, `_` and `signs`.
bool is_made_of(const std::string& text, std::string_view signs) {
    return !text.empty() && text.size() <= longest_cuda_name &&
           std::ranges::all_of(text, [&](char c) {
               return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
                      signs.find(c) != std::string_view::npos;
           });
}

}  // namespace

Language read_language(const Field& root) {
    const auto* given = root.find("language");
    const bool is_cuda =
        given != nullptr ? given->one_of({"opencl", "cuda"}) == 1 : names_cuda_source(root);
    return is_cuda ? Language::cuda : Language::opencl;
}

void require_language_for(const SpecBody& body, const Field& table, Language language,
                          std::initializer_list<std::string_view> keys) {
    for (const auto key : keys) {
        const auto* field = table.find(key);
        if (field == nullptr || body.language == language) continue;
        field->fail(fmt::format("{} is for {} Specs, and this one is in {}", key, name_of(language),
                                name_of(body.language)));
    }
}

std::string read_symbol(const Field& field, Role role) {
    if (!is_made_of(field.text(), ":"))
        field.fail("symbol takes a variable's name, as in \"weights\" or \"ns::weights\"");
    if (role != Role::in)
        field.fail("nothing is copied back from a symbol, so its buffer needs the role in");
    return field.text();
}

std::string read_cuda_kernel(SpecReading& reading, const Field& field, StepEntry& step,
                             unsigned may_read) {
    const auto& text = step.kernel;
    if (!is_made_of(text, ":<>, *+-/%().") || text.find("//") != std::string::npos ||
        text.find("/*") != std::string::npos)
        field.fail("kernel takes a C++ name, as in \"sum\" or \"ns::sum<dtype, 4>\"");
    const auto open = std::min(text.find('<'), text.size());
    for (const auto token : code_tokens(std::string_view(text).substr(open))) {
        const std::string name(token);
        if (const auto macro = place_of(step.macros, name)) {
            step.template_values.push_back(step.macros[*macro]);
        } else if (reading.names.has_value(name)) {
            step.template_values.push_back(
                {name, reading.names.checked(field, reading.names.resolve(name), may_read)});
        }
    }
    const auto words = code_tokens(std::string_view(text).substr(0, open));
    return words.empty() ? "" : std::string(words.back());
}

void require_symbols(const SpecReading& reading) {
    for (const auto& buffer : reading.body.buffers) {
        const auto has_it = [&](const auto& source) { return names_symbol(source, buffer.symbol); };
        if (buffer.symbol.empty() || std::ranges::any_of(reading.body.sources, has_it)) continue;
        throw SpecError(buffer.size.place,
                        fmt::format("the source has no variable {}; symbol names one that is "
                                    "__constant__ or __device__",
                                    buffer.symbol));
    }
}

}  // namespace ktune
