#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace ktune {

/// A failure that the user cannot correct by changing the input. Exit status 1.
class Error : public std::runtime_error {
public:
    /// `kind` is the protocol's stable `data.kind`.
    explicit Error(const std::string& message, std::string kind = "failed")
        : std::runtime_error(message), kind_(std::move(kind)) {}

    [[nodiscard]] const std::string& kind() const { return kind_; }

private:
    std::string kind_;
};

/// Input that the user can correct. The message gives place, cause and fix. Exit status 2.
class InputError : public Error {
public:
    explicit InputError(const std::string& message, std::string kind = "bad_input")
        : Error(message, std::move(kind)) {}
};

}  // namespace ktune
