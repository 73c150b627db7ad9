#include "clients/cli/terminal/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/width.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {

std::string figure_text(double figure) {
    if (figure >= 99.95) return count_text(figure);
    return fmt::format("{:#.3g}", figure);
}

std::string count_text(double count) {
    if (!(count < 1e12)) return fmt::format("{:.2g}", count);
    auto digits = fmt::format("{:.0f}", count);
    for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

std::string count_text(double count, std::string_view noun) {
    return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string time_text(double time_us) {
    if (time_us < 999.5) return figure_text(time_us) + " µs";
    if (time_us < 999.5e3) return figure_text(time_us / 1e3) + " ms";
    return figure_text(time_us / 1e6) + " s";
}

std::string duration_text(double seconds) {
    if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
    const auto whole = std::llround(std::min(seconds, 1e12));
    if (whole < 60) return fmt::format("{} s", whole);
    if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    if (whole < 86400) return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
    return fmt::format("{} d {} h", whole / 86400, whole / 3600 % 24);
}

std::string share_text(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

std::string sides_text(const Json& sides) {
    std::string text;
    for (const auto& side : sides) text += (text.empty() ? "" : "x") + side.dump();
    return text.empty() ? "driver's" : text;
}

std::string bytes_text(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    const auto figure = bytes == std::floor(bytes) ? count_text(bytes) : figure_text(bytes);
    return fmt::format("{} {}", figure, units.at(unit));
}

std::string rate_text(const Json& metrics, double time_us) {
    const auto amount = [&](const char* metric) {
        return has_field(metrics, metric) ? metrics.at(metric).get<double>() : 0;
    };
    const bool computes = amount("flops") > 10 * amount("bytes");
    const double work = amount(computes ? "flops" : "bytes");
    if (work <= 0 || time_us <= 0) return "";
    return figure_text(work / time_us / 1e3) + (computes ? " GFLOP/s" : " GB/s");
}

std::string values_text(const Json& values) {
    return printable(to_text(values.get<Values>()));
}

std::string config_text(const Json& config, const Json& by_default) {
    constexpr std::size_t long_config = 40;
    auto whole = values_text(config);
    if (!is_on_screen() || is_wide() || text_width(whole) <= long_config ||
        by_default.size() != config.size()) {
        return whole;
    }
    auto changed = Json::object();
    for (const auto& [name, value] : config.items()) {
        if (by_default.value(name, Json()) != value) changed[name] = value;
    }
    const auto brief = changed.empty() ? "default" : "default but " + values_text(changed);
    return brief.size() < whole.size() ? brief : whole;
}

std::string config_text(const Json& answer) {
    return config_text(answer.at("config"), answer.value("default_config", Json()));
}

std::string subject_text(const Json& answer) {
    const auto problem = values_text(answer.at("problem"));
    return printable(answer.at("kernel").get<std::string>()) + (problem.empty() ? "" : " ") +
           problem;
}

std::string device_text(const Json& device) {
    const auto name = device.at("name").get<std::string>();
    const auto board = device.value("board", name);
    return printable(board == name ? name : fmt::format("{} ({})", name, board));
}

std::string counts_text(const Json& counts) {
    std::string text;
    for (const auto& [status, count] : counts.items()) {
        if (count == 0) continue;
        const auto part = fmt::format("{} {}", count_text(count.get<double>()), status);
        text = text.empty() ? part : status == "ok" ? part + ", " + text : text + ", " + part;
    }
    return text;
}

std::string error_text(const Json& job) {
    return has_field(job, "error") ? printable(job["error"].get<std::string>()) : "";
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=.,/:@").find(c) != std::string::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
    return "'" + boost::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

bool has_field(const Json& object, const char* field) {
    return object.contains(field) && !object.at(field).is_null();
}

}  // namespace ktune::cli
