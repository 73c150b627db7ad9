#include "tuner/draft/toml_writer.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include "tuner/base/json/text.hpp"

namespace ktune {
namespace {

constexpr std::size_t toml_columns = 100;

/// JSON's strings are TOML's too, but that TOML also forbids a bare DEL.
std::string toml_string(const std::string& text) {
    return boost::replace_all_copy(to_json_text(text), "\x7f", "\\u007f");
}

std::string toml_key(const std::string& key) {
    const auto is_bare = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-';
    };
    return !key.empty() && std::ranges::all_of(key, is_bare) ? key : toml_string(key);
}

std::string toml_text(const TomlValue& value) {
    if (value.is_string()) return toml_string(value);
    if (value.is_number_float()) {
        const double number = value;
        return std::isfinite(number) ? to_json_text(number) : fmt::to_string(number);
    }
    if (value.is_primitive()) return value.dump();
    std::vector<std::string> items;
    for (const auto& item : value.items()) {
        items.push_back((value.is_object() ? toml_key(item.key()) + " = " : "") +
                        toml_text(item.value()));
    }
    const auto joined = fmt::format("{}", fmt::join(items, ", "));
    return value.is_object() ? "{ " + joined + " }" : '[' + joined + ']';
}

}  // namespace

void TomlWriter::comment(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    text_ += "# " + text + '\n';
}

void TomlWriter::set(const std::string& key, const TomlValue& value) {
    auto text = toml_text(value);
    if (text.size() > toml_columns && value.is_array() && value.front().is_string()) {
        text = "[\n";
        for (const auto& item : value) text += "    " + toml_text(item) + ",\n";
        text += ']';
    }
    text_ += toml_key(key) + " = " + text + '\n';
}

void TomlWriter::add_table(const std::string& head, const TomlWriter& table,
                           const std::string& about) {
    if (table.text_.empty()) return;
    text_ += '\n';
    if (!about.empty()) comment(about);
    text_ += head + '\n' + table.text_;
}

}  // namespace ktune
