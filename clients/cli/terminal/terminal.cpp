#include "clients/cli/terminal/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace ktune::cli {
namespace {

bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0) != 0x80;
}

std::string styled(std::string_view text, int style) {
    return has_colour() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

}  // namespace

bool is_terminal(int descriptor) {
    const char* kind = std::getenv("TERM");
    return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool has_colour() {
    const char* refused = std::getenv("NO_COLOR");
    return is_terminal(STDOUT_FILENO) && (refused == nullptr || *refused == '\0');
}

std::size_t terminal_columns(int descriptor) {
    winsize size{};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

std::string bold(std::string_view text) {
    return styled(text, 1);
}

std::string dim(std::string_view text) {
    return styled(text, 2);
}

std::string printable(std::string_view text) {
    std::string shown(text);
    std::ranges::replace_if(
        shown, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; },
        '?');
    return shown;
}

std::size_t text_width(std::string_view text) {
    return std::ranges::count_if(text, starts_character);
}

std::string shortened(std::string_view text, std::size_t width) {
    if (text_width(text) <= width) return std::string(text);
    std::size_t end = 0;
    for (std::size_t seen = 0; (seen += starts_character(text[end])) < width;) ++end;
    return std::string(text.substr(0, end)) + "…";
}

std::string wrapped(std::string_view text, std::size_t indent) {
    constexpr std::size_t last_column = 80;
    std::istringstream words{std::string(text)};
    std::string lines;
    std::size_t column = indent;
    for (std::string word; words >> word;) {
        if (column > indent && column + 1 + text_width(word) > last_column) {
            lines += '\n' + std::string(indent, ' ');
            column = indent;
        }
        if (column > indent) word.insert(0, " ");
        lines += word;
        column += text_width(word);
    }
    return lines;
}

void tell(std::string_view line) {
    std::fflush(stdout);
    std::fputs(fmt::format("{}\n", line).c_str(), stderr);
}

Table::Table(std::vector<std::string> headings) {
    for (auto& heading : headings) {
        right_.push_back(heading.starts_with('>'));
        if (right_.back()) heading.erase(0, 1);
    }
    rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
    cells.resize(right_.size());
    for (auto& cell : cells) {
        cell = printable(cell);
        std::ranges::replace(cell, '\n', ' ');
    }
    rows_.push_back(std::move(cells));
}

void Table::print(std::string_view indent) const {
    std::vector<std::size_t> widths(right_.size());
    for (std::size_t column = 0; column < widths.size(); ++column) {
        auto& width = widths[column];
        for (std::size_t row = 1; row < rows_.size(); ++row) {
            width = std::max(width, text_width(rows_[row][column]));
        }
        if (width > 0) width = std::max(width, text_width(rows_[0][column]));
    }
    for (const auto& row : rows_) {
        std::string line;
        for (std::size_t column = 0; column < widths.size(); ++column) {
            if (widths[column] == 0) continue;
            const std::string gap(widths[column] - text_width(row[column]), ' ');
            line += (right_[column] ? gap + row[column] : row[column] + gap) + "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        if (line.empty()) continue;
        fmt::print("{}{}\n", indent, &row == rows_.data() ? dim(line) : line);
    }
}

}  // namespace ktune::cli
