#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tuner/draft/toml_writer.hpp"

/// A draft's questions are comments that begin with `CHECK:`. The user deletes those that are
/// answered.
namespace ktune {

struct Question {
    std::size_t line = 0;
    std::string text;
};

void add_question(TomlWriter& table, const std::string& text);

/// Those that remain in the text of a Spec, on lines of their own.
[[nodiscard]] std::vector<Question> open_questions(const std::string& toml);

}  // namespace ktune
