#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

/// A draft's questions are comments that begin with this. The user deletes those that are answered.
inline constexpr std::string_view question_mark = "CHECK:";

struct Question {
    std::size_t line = 0;
    std::string text;
};

/// Those that remain in the text of a Spec, on lines of their own.
[[nodiscard]] std::vector<Question> open_questions(const std::string& toml);

/// The same, each after its place: `blur.toml:12: how many ..`.
[[nodiscard]] std::vector<std::string> placed_questions(const SpecFiles& files);

}  // namespace ktune
