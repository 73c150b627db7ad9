#pragma once

#include <fmt/core.h>
#include <optional>
#include <set>

#include <nlohmann/json.hpp>
#include <string>

#include "db/formats/results.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/base/json/text.hpp"

/// What the readers and writers of this room share.
namespace ktune {

/// Throws InputError unless the time is finite and above zero.
double checked_time(double time_us);

/// Whether a word, such as `NaN`, `inf` or `n/a`, stands where a time could not be had.
[[nodiscard]] bool means_no_time(const std::string& word);

/// Gives the Trial that time, or fails it if the time is null, 0, 1e20 or such a word. Throws
/// InputError for anything else that is no number above zero.
void take_time(Trial& trial, const Json& time, double unit_us);

/// The microseconds in a unit such as `ms` or `Seconds`. The second throws InputError for any
/// other.
[[nodiscard]] std::optional<double> find_time_unit(const std::string& unit);
[[nodiscard]] double microseconds_in(const std::string& unit);

/// One size is `n`, and several are `nx`, `ny` and `nz`. Text, such as "callable", is no size.
[[nodiscard]] Problem read_problem_size(const Json& size);

/// A param's value in a file that Python wrote. What a Value cannot hold stays as its JSON.
[[nodiscard]] Value python_value(const Json& json);

/// What `read` makes of each item of a list, which errors name as `place[index]`.
[[nodiscard]] TrialStream stream_trials(const JsonPart& list, const std::string& place,
                                        const std::function<Trial(const Json&)>& read);

/// `"a", "b" and "c"`, for a message.
[[nodiscard]] std::string quoted_names(const std::set<std::string>& names);

/// Reads `2023-12-22 09:54:05.502007+00:00`, or the same with a `T`. Anything else gives 0.
[[nodiscard]] std::int64_t read_timestamp(const Json& timestamp);
[[nodiscard]] std::string timestamp_text(std::int64_t date_us);

}  // namespace ktune
