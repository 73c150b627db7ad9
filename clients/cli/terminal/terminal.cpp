#include "clients/cli/terminal/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "clients/cli/terminal/width.hpp"

namespace ktune::cli {
namespace {

constexpr std::size_t usual_columns = 80;

bool is_set(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
}

std::string hanging_lines(const std::vector<std::string>& lines, std::size_t indent) {
    return boost::join(lines, '\n' + std::string(indent, ' '));
}

std::string for_descriptor(int descriptor, std::string_view text, std::size_t hang) {
    if (isatty(descriptor) == 0) return std::string(text) + '\n';
    const auto width = terminal_columns(descriptor);
    std::istringstream lines{std::string(text) + '\n'};
    std::string shown;
    for (std::string line; std::getline(lines, line);) {
        const auto start = std::min(line.find_first_not_of(' '), line.size());
        const auto indent = std::min(start + hang, width / 2);
        shown += hanging_lines(folded(line, width, width - indent), indent) + '\n';
    }
    return shown;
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
    return is_terminal(STDOUT_FILENO) && !is_set("NO_COLOR");
}

bool is_on_screen() {
    return isatty(STDOUT_FILENO) != 0;
}

bool is_wide() {
    return is_set("KTUNE_WIDE");
}

std::size_t terminal_columns(int descriptor) {
    constexpr std::size_t fewest_columns = 20;
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 100;
    return size.ws_col == 0 ? usual_columns : std::max<std::size_t>(size.ws_col, fewest_columns);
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

std::string wrapped(std::string_view text, std::size_t indent) {
    std::istringstream words{std::string(text)};
    std::string line;
    for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
    const auto columns = std::min(usual_columns, terminal_columns(STDOUT_FILENO));
    const auto width = columns - std::min(indent, columns);
    return hanging_lines(folded(line, width, width), indent);
}

void say(std::string_view lines, std::size_t hang) {
    fmt::print("{}", for_descriptor(STDOUT_FILENO, lines, hang));
}

void tell(std::string_view lines) {
    std::fflush(stdout);
    std::fputs(for_descriptor(STDERR_FILENO, lines, 0).c_str(), stderr);
}

}  // namespace ktune::cli
