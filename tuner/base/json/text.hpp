#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ktune {

/// JSON with no newline at its end, on one line unless `indent` is given. Bytes that are not UTF-8
/// become U+FFFD.
[[nodiscard]] std::string to_json_text(const nlohmann::json& value, int indent = -1);

}  // namespace ktune
