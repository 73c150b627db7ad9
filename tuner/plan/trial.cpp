#include "tuner/plan/trial.hpp"

#include <algorithm>
#include <array>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune {
namespace {

constexpr std::array<std::string_view, 6> status_words{
    "ok", "wrong", "build_failed", "launch_failed", "crashed", "timeout"};

}  // namespace

std::string to_text(Status status) {
    return std::string(status_words.at(static_cast<std::size_t>(status)));
}

Status parse_status(std::string_view word) {
    const auto* found = std::ranges::find(status_words, word);
    if (found == status_words.end()) {
        throw InputError("unknown status \"" + std::string(word) + "\"" +
                         suggest(word, {status_words.begin(), status_words.end()}));
    }
    return static_cast<Status>(found - status_words.begin());
}

std::optional<Trial> fastest(std::span<const Trial> trials) {
    const Trial* best = nullptr;
    for (const auto& trial : trials) {
        if (trial.status != Status::ok) continue;
        if (best == nullptr || trial.time_us < best->time_us) best = &trial;
    }
    return best == nullptr ? std::nullopt : std::optional(*best);
}

}  // namespace ktune
