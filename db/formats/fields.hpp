#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

#include "db/formats/results.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/base/json/text.hpp"

/// What the readers and writers of this room share.
namespace ktune {

/// Throws InputError unless the time is finite and above zero.
double checked_time(double time_us);

/// A param's value in a file that Python wrote. What a Value cannot hold stays as its JSON.
[[nodiscard]] Value python_value(const Json& json);

/// What `read` makes of each item of a list, which errors name as `place[index]`.
[[nodiscard]] TrialStream stream_trials(const JsonPart& list, const std::string& place,
                                        const std::function<Trial(const Json&)>& read);

/// The results of another tuner's file, which has one kernel and one set.
[[nodiscard]] ResultStream single_set(PortableKernel kernel, const ResultSet& set,
                                      const TrialStream& trials);

/// Reads `2023-12-22 09:54:05.502007+00:00`, or the same with a `T`. Anything else gives 0.
[[nodiscard]] std::int64_t read_timestamp(const Json& timestamp);
[[nodiscard]] std::string timestamp_text(std::int64_t date_us);

}  // namespace ktune
