#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

#include "db/formats/results.hpp"

/// What the readers and writers of this room share.
namespace ktune {

/// The library's message, less its error number.
[[nodiscard]] std::string json_complaint(const Json::exception& error);

/// Runs `read`, and puts `place` before the message of whatever it finds wrong.
template <class Read>
auto reading_at(const std::string& place, Read read) {
    try {
        return read();
    } catch (const Json::exception& error) {
        throw InputError(place + ": " + json_complaint(error));
    } catch (const InputError& error) {
        throw InputError(place + ": " + error.what(), error.kind());
    }
}

/// Calls `read` for each item of the list `field`, which is named in errors with the item's index.
template <class Read>
void read_items(const Json& object, const char* field, Read read) {
    const auto& list = object.at(field);
    if (!list.is_array()) throw InputError(fmt::format("\"{}\" must be a list", field));
    for (std::size_t index = 0; index < list.size(); ++index) {
        reading_at(fmt::format("{}[{}]", field, index), [&] { read(list[index]); });
    }
}

/// JSON on one line, with no newline. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string compact_json(const Json& json);

/// Throws InputError unless the time is finite and above zero.
double checked_time(double time_us);

/// A param's value in a file that Python wrote. What a Value cannot hold stays as its JSON.
[[nodiscard]] Value python_value(const Json& json);

/// Reads `2023-12-22 09:54:05.502007+00:00`, or the same with a `T`. Anything else gives 0.
[[nodiscard]] std::int64_t read_timestamp(const Json& timestamp);
[[nodiscard]] std::string timestamp_text(std::int64_t date_us);

}  // namespace ktune
