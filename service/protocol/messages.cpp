#include "service/protocol/messages.hpp"

#include <nlohmann/json.hpp>

namespace ktune {

std::string to_line(const Json& message) {
    return message.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ktune
