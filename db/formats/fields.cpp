#include "db/formats/fields.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <map>
#include <set>

namespace ktune {

double checked_time(double time_us) {
    if (!std::isfinite(time_us) || time_us <= 0) {
        throw InputError(fmt::format("a time must be above zero, not {}", time_us));
    }
    return time_us;
}

bool means_no_time(const std::string& word) {
    static const std::set<std::string> words{"",     "-",    "na",       "n/a",      "#n/a",
                                             "nan",  "-nan", "null",     "none",     "inf",
                                             "+inf", "-inf", "infinity", "-infinity"};
    return words.contains(boost::to_lower_copy(word));
}

void take_time(Trial& trial, const Json& time, double unit_us) {
    // Kernel Tuner 0.4.1 and earlier mark a failure with this time.
    constexpr double failure_time = 1e20;
    if (time.is_string() && !means_no_time(time)) {
        throw InputError(fmt::format("the time \"{:.100}\" is text; write a number with no quotes",
                                     time.get<std::string>()));
    }
    const double number = time.is_null() || time.is_string() ? 0 : time.get<double>();
    if (number == 0 || number >= failure_time) {
        trial.status = Status::launch_failed;
        trial.evidence = "no time was recorded";
    } else {
        trial.time_us = checked_time(number) * unit_us;
    }
}

std::optional<double> find_time_unit(const std::string& unit) {
    // "miliseconds" is how the Auto-Tuning Association's own files spell it.
    static const std::map<std::string, double> units{{"ns", 1e-3},
                                                     {"nanoseconds", 1e-3},
                                                     {"us", 1},
                                                     {"µs", 1},
                                                     {"microseconds", 1},
                                                     {"ms", 1e3},
                                                     {"milliseconds", 1e3},
                                                     {"miliseconds", 1e3},
                                                     {"s", 1e6},
                                                     {"seconds", 1e6}};
    const auto found = units.find(boost::to_lower_copy(unit));
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

double microseconds_in(const std::string& unit) {
    if (const auto unit_us = find_time_unit(unit)) return *unit_us;
    throw InputError(fmt::format("\"{:.100}\" is not a unit of time, such as ms or us", unit));
}

Problem read_problem_size(const Json& size) {
    const auto sizes = size.is_array() ? size : Json::array({size});
    constexpr std::array names{"nx", "ny", "nz"};
    Problem problem;
    for (std::size_t axis = 0; axis < std::min(sizes.size(), names.size()); ++axis) {
        if (!sizes[axis].is_number()) continue;
        problem[sizes.size() == 1 ? "n" : names.at(axis)] = sizes[axis].get<Value>().integer();
    }
    return problem;
}

Value python_value(const Json& json) {
    return json.is_structured() || json.is_null() ? Value(json.dump()) : json.get<Value>();
}

TrialStream stream_trials(const JsonPart& list, const std::string& place,
                          const std::function<Trial(const Json&)>& read) {
    return [list, place, read](const auto& visit) {
        std::size_t index = 0;
        list.each_item([&](const JsonPart& item) {
            visit(reading_at(fmt::format("{}[{}]", place, index++),
                             [&] { return read(item.parse()); }));
        });
    };
}

std::string quoted_names(const std::set<std::string>& names) {
    std::string text;
    for (const auto& name : names) {
        if (!text.empty()) text += name == *names.rbegin() ? " and " : ", ";
        text += fmt::format("\"{:.100}\"", name);
    }
    return text;
}

std::int64_t read_timestamp(const Json& timestamp) {
    if (!timestamp.is_string()) return 0;
    const auto text = timestamp.get<std::string>();
    std::tm date{};
    const char* rest = strptime(text.c_str(), "%Y-%m-%d", &date);
    if (rest == nullptr || *rest == '\0') return 0;
    rest = strptime(rest + 1, "%H:%M:%S", &date);
    if (rest == nullptr) return 0;
    char* zone_text = const_cast<char*>(rest);
    const double fraction = *rest == '.' ? std::fmin(std::strtod(rest, &zone_text), 1) : 0;
    std::tm zone{};
    strptime(zone_text, "%z", &zone);
    const std::int64_t seconds = std::max<std::int64_t>(timegm(&date) - zone.tm_gmtoff, 0);
    return seconds * 1'000'000 + std::llround(fraction * 1e6);
}

std::string timestamp_text(std::int64_t date_us) {
    const std::time_t seconds = date_us / 1'000'000;
    std::tm date{};
    gmtime_r(&seconds, &date);
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &date);
    return fmt::format("{}.{:06}+00:00", text.data(), date_us % 1'000'000);
}

}  // namespace ktune
