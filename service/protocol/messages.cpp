#include "service/protocol/messages.hpp"

#include <nlohmann/json.hpp>

namespace ktune {

std::string to_json_text(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_line(const Json& message) {
    return to_json_text(message) + '\n';
}

}  // namespace ktune
