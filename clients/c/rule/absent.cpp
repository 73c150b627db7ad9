#include "clients/c/rule/rule.hpp"

#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"

namespace ktune {

bool is_sealed_by(std::string_view /*lines*/, std::string_view /*seal*/) {
    return true;  // The hash takes a library.
}

bool has_hash(std::string_view /*bytes*/, std::string_view /*hash*/) {
    return false;
}

LocalRule::LocalRule(std::string_view /*facts*/) {}

std::vector<std::string> LocalRule::kernels() const {
    return {};
}

std::optional<Json> LocalRule::get(const Json& /*params*/) {
    return std::nullopt;
}

Json LocalRule::call(std::string_view /*method*/, const Json& /*params*/) {
    throw Error("this libktune was built without the libraries that read a Spec", "unavailable");
}

}  // namespace ktune
