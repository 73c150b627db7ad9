#include "service/answers/answer.hpp"
#include "db/records/results.hpp"

#include <array>
#include <nlohmann/json.hpp>

namespace ktune::service {

const char* source_word(Source source) {
    constexpr std::array words{"pinned", "tuned", "stale", "nearest", "default"};
    return words.at(static_cast<std::size_t>(source));
}

void Answer::warn(const std::string& sentence) {
    if (!warning.empty()) warning += ' ';
    warning += sentence;
}

std::string Answer::text() const {
    std::string text;
    text.reserve(256 + config.size() + 2 * problem.size());
    const auto add = [&](std::string_view head, std::string_view json) { (text += head) += json; };
    add(R"({"kernel":)", json_string(kernel));
    add(R"(,"problem":)", problem);
    add(R"(,"config":)", config);
    add(R"(,"source":)", json_string(source_word(source)));
    if (measured) {
        add(R"(,"checked_against":)", json_string(measured->checked_against));
        add(R"(,"time_us":)", Value(measured->time_us).text());
        if (const auto time_us = measured->default_time_us) {
            add(R"(,"default_time_us":)", Value(*time_us).text());
        }
        add(R"(,"tuned_for":)", tuned_for);
    }
    if (!warning.empty()) add(R"(,"warning":)", json_string(warning));
    text += '}';
    return text;
}

Json Answer::json() const {
    return Json::parse(text());
}

}  // namespace ktune::service
