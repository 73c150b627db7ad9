#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include "tuner/base/error.hpp"

namespace ktune {

/// The library's message, less its error number.
[[nodiscard]] inline std::string json_complaint(const nlohmann::json::exception& error) {
    constexpr std::size_t longest = 300;  // It quotes what was last read, which may be megabytes.
    const std::string message = error.what();
    return message.substr(message.find("] ") + 2, longest);
}

/// Runs `read`, and puts `place` before the message of whatever it finds wrong.
template <class Read>
auto reading_at(const std::string& place, Read read) {
    try {
        return read();
    } catch (const nlohmann::json::exception& error) {
        throw InputError(place + ": " + json_complaint(error));
    } catch (const InputError& error) {
        throw InputError(place + ": " + error.what(), error.kind());
    }
}

/// Calls `read` for each item of the list `field`, which is named in errors with the item's index.
template <class Read>
void read_items(const nlohmann::json& object, const std::string& field, Read read) {
    const auto& list = object.at(field);
    if (!list.is_array()) throw InputError('"' + field + "\" must be a list");
    for (std::size_t index = 0; index < list.size(); ++index) {
        reading_at(field + '[' + std::to_string(index) + ']', [&] { read(list[index]); });
    }
}

}  // namespace ktune
