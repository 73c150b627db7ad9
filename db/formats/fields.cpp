#include "db/formats/fields.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>

namespace ktune {

double checked_time(double time_us) {
    if (!std::isfinite(time_us) || time_us <= 0) {
        throw InputError(fmt::format("a time must be above zero, not {}", time_us));
    }
    return time_us;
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

ResultStream single_set(PortableKernel kernel, const ResultSet& set, const TrialStream& trials) {
    return {.kernels = {std::move(kernel)},
            .each_set = [set, trials](const SetVisitor& visit) { visit(set, trials); }};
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
