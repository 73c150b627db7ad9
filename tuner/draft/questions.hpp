#pragma once

#include <string>

#include "tuner/draft/toml_writer.hpp"
#include "tuner/spec/open_questions.hpp"

namespace ktune {

inline void add_question(TomlWriter& table, const std::string& text) {
    table.comment(std::string(question_mark) + ' ' + text);
}

}  // namespace ktune
