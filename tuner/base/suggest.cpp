#include "tuner/base/suggest.hpp"

#include <algorithm>
#include <cctype>

namespace ktune {
namespace {

constexpr std::size_t longest_compared_word = 64;
constexpr std::size_t most_listed_words = 24;

/// Insertions, deletions, changes and swaps of neighbours. Letter case is free.
std::size_t typing_distance(std::string_view a, std::string_view b) {
    const auto same = [&](std::size_t i, std::size_t j) {
        return std::tolower(static_cast<unsigned char>(a[i])) ==
               std::tolower(static_cast<unsigned char>(b[j]));
    };
    std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            auto& cell = table[i][j];
            if (i == 0 || j == 0) {
                cell = i + j;
                continue;
            }
            cell = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                             table[i - 1][j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) {
                cell = std::min(cell, table[i - 2][j - 2] + 1);
            }
        }
    }
    return table.back().back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
    word = word.substr(0, longest_compared_word);
    const std::string* closest = nullptr;
    std::size_t least = (word.size() + 1) / 3 + 1;
    for (const auto& candidate : known) {
        const auto distance =
            typing_distance(word, std::string_view(candidate).substr(0, longest_compared_word));
        if (distance < least) {
            least = distance;
            closest = &candidate;
        }
    }
    if (closest != nullptr) return "; did you mean \"" + *closest + "\"?";

    std::string list;
    for (std::size_t i = 0; i < std::min(known.size(), most_listed_words); ++i) {
        list += (i == 0 ? "; known: " : ", ") + known[i];
    }
    return known.size() > most_listed_words ? list + ", .." : list;
}

}  // namespace ktune
