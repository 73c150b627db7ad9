#include "clients/cli/terminal/width.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace ktune::cli {
namespace {

bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

/// Our text is UTF-8 whatever the user's locale is.
std::size_t character_width(std::string_view bytes) {
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const before = uselocale(utf8);
    wchar_t character = L'?';
    std::mbstate_t state{};
    std::mbrtowc(&character, bytes.data(), bytes.size(), &state);
    const int width = wcwidth(character);
    uselocale(before);
    return width < 0 ? 1 : static_cast<std::size_t>(width);
}

/// Removes the first character or style of `text`, and returns its width.
std::size_t take_character(std::string_view& text) {
    if (text.starts_with("\x1b[")) {
        if (const auto end = text.find_first_not_of("0123456789;", 2);
            end != std::string_view::npos && text[end] == 'm') {
            text.remove_prefix(end + 1);
            return 0;
        }
    }
    std::size_t size = 1;
    while (size < text.size() && continues_character(text[size])) ++size;
    const auto width = size == 1 ? 1 : character_width(text.substr(0, size));
    text.remove_prefix(size);
    return width;
}

/// As much of the start of `text` as fits.
std::string_view fitting_start(std::string_view text, std::size_t width) {
    std::size_t taken = 0;
    for (auto rest = text; !rest.empty();) {
        const auto size = text.size() - rest.size();
        if ((taken += take_character(rest)) > width) return text.substr(0, size);
    }
    return text;
}

std::string_view without_last_spaces(std::string_view text) {
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

std::size_t text_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) width += take_character(text);
    return width;
}

std::size_t widest_word(std::string_view text) {
    std::size_t widest = 0;
    for (std::size_t width = 0; !text.empty(); widest = std::max(widest, width)) {
        const bool is_space = text.front() == ' ';
        width += take_character(text);
        if (is_space) width = 0;
    }
    return widest;
}

std::string padding(std::string_view text, std::size_t width) {
    std::string spaces(width - std::min(width, text_width(text)), ' ');
    return spaces;
}

std::string shortened(std::string_view text, std::size_t width) {
    if (text_width(text) <= width) return std::string(text);
    auto start = fitting_start(text, width - 1);
    // A space in the first half would cost too much of the text.
    if (const auto space = start.rfind(' '); space < start.size() && space > start.size() / 2) {
        start = start.substr(0, space + 1);
    }
    return std::string(start) + "…";
}

std::string elided(std::string_view word, std::size_t width) {
    auto left = text_width(word);
    if (left <= width) return std::string(word);
    const auto start = fitting_start(word, width / 2);
    const auto room = width - 1 - text_width(start);
    while (left > room) left -= take_character(word);
    return std::string(start) + "…" + std::string(word);
}

std::vector<std::string> folded(std::string_view line, std::size_t first_width,
                                std::size_t later_width) {
    std::vector<std::string> lines;
    do {
        auto end = fitting_start(line, lines.empty() ? first_width : later_width).size();
        if (end < line.size()) {
            const auto first_word = line.find_first_not_of(' ');
            const auto space = line.rfind(' ', end);
            end = space < line.size() && space > first_word ? space : line.find(' ', first_word);
        }
        lines.emplace_back(without_last_spaces(line.substr(0, end)));
        line.remove_prefix(std::min(line.find_first_not_of(' ', end), line.size()));
    } while (!line.empty());
    return lines;
}

}  // namespace ktune::cli
