#include "service/protocol/messages.hpp"

#include <nlohmann/json.hpp>

namespace ktune {

std::string to_line(const Json& message) {
    return to_json_text(message) + '\n';
}

}  // namespace ktune
