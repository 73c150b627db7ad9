#include "db/records/results.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {

// These two are in every look-up, so plain words and integers are written without making a Json.
std::string json_string(const std::string& text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    return std::ranges::all_of(text, is_plain) ? '"' + text + '"' : Json(text).dump();
}

std::string stored_text(const Values& values) {
    std::string text = "{";
    text.reserve(24 * values.size());
    for (const auto& [name, value] : values) {
        if (text.size() > 1) text += ',';
        text += json_string(name);
        text += ':';
        if (const auto* word = value.get_if<std::string>()) {
            text += json_string(*word);
        } else {
            text += value.is_float() ? Json(value).dump() : value.text();
        }
    }
    text += '}';
    return text;
}

Values stored_values(const std::string& text) {
    return Json::parse(text).get<Values>();
}

}  // namespace ktune
