#include "clients/c/answer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include "tuner/base/word.hpp"

namespace ktune {
namespace {

/// Lower is better. A daemon's refusal says more than its absence.
std::ptrdiff_t rank(const ktune_answer& answer) {
    constexpr std::array order{"pinned", "tuned", "stale", "nearest", "default"};
    if (!answer.error.empty()) return std::ssize(order) + (answer.error_kind == "unavailable");
    return std::find(order.begin(), order.end() - 1, answer.source) - order.begin();
}

}  // namespace

ktune_answer read_answer(const Json& answer) {
    ktune_answer read{.source = answer.value("source", "default"),
                      .json = to_json_text(answer),
                      .warning = answer.value("warning", "")};
    if (const auto time = answer.find("time_us"); time != answer.end() && time->is_number()) {
        read.time_us = *time;
    }
    for (const auto& [name, value] : answer.at("config").get_ref<const Json::object_t&>()) {
        ktune_answer::Param param{
            .name = name, .text = bare_text(value), .integer = whole_number(value)};
        if (value.is_number()) param.number = value.get<double>();
        if (value.is_boolean()) param.number = param.integer = value.get<bool>();
        read.params.push_back(std::move(param));
    }
    return read;
}

ktune_answer no_answer(std::string kind, std::string error) {
    return {.source = "default",
            .json = no_answer_json,
            .error = std::move(error),
            .error_kind = std::move(kind)};
}

bool goes_before(const ktune_answer& a, const ktune_answer& b) {
    return rank(a) < rank(b);
}

bool is_hit(const ktune_answer& answer) {
    return answer.source == "tuned" || answer.source == "pinned";
}

std::string summary(const ktune_answer& answer) {
    if (!answer.error.empty()) return "the caller's defaults: " + answer.error;
    auto text = answer.source + ":";
    for (const auto& param : answer.params) text += " " + param.name + "=" + param.text;
    return answer.warning.empty() ? text : text + " (" + answer.warning + ")";
}

std::string bare_text(const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::optional<std::int64_t> whole_number(const Json& value) {
    if (value.is_number_integer()) return value.get<std::int64_t>();
    return value.is_number_float() ? as_integer(value) : std::nullopt;
}

}  // namespace ktune
