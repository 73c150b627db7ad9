#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include "tuner/base/json/text.hpp"

namespace ktune {

using Json = nlohmann::json;

/// Raised only by a change that an older client could not live with.
inline constexpr int protocol_version = 1;
inline constexpr int snapshot_version = 1;
inline constexpr int facts_version = 1;

inline constexpr std::size_t max_request_bytes = 16 << 20;
inline constexpr int max_request_depth = 32;

enum class ErrorCode {
    parse_error = -32700,
    invalid_request = -32600,
    unknown_method = -32601,
    bad_input = -32602,
    failed = -32000,
};

/// An error reply.
class RpcError : public std::runtime_error {
public:
    RpcError(ErrorCode code, std::string kind, const std::string& message)
        : std::runtime_error(message), code(code), kind(std::move(kind)) {}

    ErrorCode code;
    std::string kind;
};

/// The message as JSON on one line, with its newline.
[[nodiscard]] std::string to_line(const Json& message);

}  // namespace ktune
