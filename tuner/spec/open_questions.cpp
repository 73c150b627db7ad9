#include "tuner/spec/open_questions.hpp"

#include <fmt/core.h>

#include <sstream>

#include "tuner/base/text.hpp"

namespace ktune {

std::vector<Question> open_questions(const std::string& toml) {
    std::vector<Question> questions;
    std::istringstream stream(toml);
    std::size_t number = 1;
    for (std::string line; std::getline(stream, line); ++number) {
        line = without_padding(line);
        if (!line.starts_with('#')) continue;
        line = without_padding(line.substr(1));
        if (line.starts_with(question_mark))
            questions.push_back({number, without_padding(line.substr(question_mark.size()))});
    }
    return questions;
}

std::vector<std::string> placed_questions(const SpecFiles& files) {
    const auto questions = open_questions(files.texts.at(files.main));
    std::vector<std::string> placed;
    placed.reserve(questions.size());
    for (const auto& [line, text] : questions)
        placed.push_back(fmt::format("{}:{}: {}", files.main, line, text));
    return placed;
}

}  // namespace ktune
