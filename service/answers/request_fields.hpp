#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "tuner/plan/json.hpp"

namespace ktune::service {

/// A request's params. A field that is null counts as left out, and one of the wrong kind throws
/// InputError with its name.
class RequestFields {
public:
    explicit RequestFields(const Json& object) : object_(object) {}

    /// Null if it is left out.
    [[nodiscard]] const Json* find(const char* name) const;

    [[nodiscard]] const Json* object(const char* name) const;
    [[nodiscard]] const Json* array(const char* name) const;
    [[nodiscard]] std::optional<std::string> text(const char* name) const;
    [[nodiscard]] bool flag(const char* name, bool otherwise = false) const;
    [[nodiscard]] std::optional<std::int64_t> whole(
        const char* name, std::int64_t least,
        std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
    [[nodiscard]] std::optional<double> positive(const char* name) const;

    /// A Problem or a Config; empty if it is left out.
    [[nodiscard]] Values values(const char* name) const;

    [[nodiscard]] std::string required_text(const char* name) const;
    [[nodiscard]] std::int64_t required_whole(const char* name) const;

    [[noreturn]] static void refuse(const std::string& name, const std::string& expected);

private:
    const Json& object_;
};

}  // namespace ktune::service
