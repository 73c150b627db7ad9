#include "tuner/draft/questions.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <sstream>
#include <string_view>

namespace ktune {

constexpr std::string_view question_mark = "CHECK:";

void add_question(TomlWriter& table, const std::string& text) {
    table.comment(std::string(question_mark) + ' ' + text);
}

std::vector<Question> open_questions(const std::string& toml) {
    std::vector<Question> questions;
    std::istringstream stream(toml);
    std::size_t number = 1;
    for (std::string line; std::getline(stream, line); ++number) {
        boost::trim(line);
        if (!line.starts_with('#')) continue;
        line = boost::trim_copy(line.substr(1));
        if (line.starts_with(question_mark))
            questions.push_back({number, boost::trim_copy(line.substr(question_mark.size()))});
    }
    return questions;
}

}  // namespace ktune
