#include "service/answer.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

namespace ktune::service {

const char* source_word(Source source) {
    constexpr std::array words{"pinned", "tuned", "stale", "nearest", "default"};
    return words.at(static_cast<std::size_t>(source));
}

std::string Answer::text() const {
    auto text = fmt::format(R"({{"kernel":{},"problem":{},"config":{},"source":"{}")",
                            json_string(kernel), problem, config, source_word(source));
    if (measured) {
        fmt::format_to(
            std::back_inserter(text), R"(,"checked_against":{},"time_us":{},"tuned_for":{})",
            json_string(measured->checked_against), Value(measured->time_us).text(), tuned_for);
    }
    return text += '}';
}

Json Answer::json() const {
    return Json::parse(text());
}

Answer answer_of(const Standing& standing) {
    Answer answer{.kernel = standing.kernel, .problem = standing.problem, .miss = false};
    if (standing.pin) {
        answer.source = Source::pinned;
        answer.config = *standing.pin;
    } else {
        answer.source = Source::tuned;
        answer.config = standing.winner.value().config;
        answer.measured = standing.winner;
        answer.tuned_for = standing.problem;
    }
    return answer;
}

}  // namespace ktune::service
