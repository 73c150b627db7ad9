#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/protocol/messages.hpp"

/// All that libktune takes from the tuner's rooms. A build that lacks their libraries has
/// absent.cpp in place of this folder's other files, and serves exact matches alone.
namespace ktune {

namespace service {
class Facts;
}

/// Whether `seal` is the last line that a bundle with these lines has.
[[nodiscard]] bool is_sealed_by(std::string_view lines, std::string_view seal);

[[nodiscard]] bool has_hash(std::string_view bytes, std::string_view hash);

/// The daemon's rule, on the facts of a snapshot or a bundle. It has no lock.
class LocalRule {
public:
    /// The text must outlive it, and may be empty.
    explicit LocalRule(std::string_view facts);

    /// Null where there are none that can be read.
    [[nodiscard]] service::Facts* facts() const { return facts_.get(); }

    [[nodiscard]] std::vector<std::string> kernels() const;

    /// What the daemon's `get` would give or throw. Nothing where the facts do not tell, as when a
    /// Spec is too new for this library.
    [[nodiscard]] std::optional<Json> get(const Json& params);

    /// The result of the methods `source` and `plan`, as ktune.h describes them. Throws Error.
    [[nodiscard]] Json call(std::string_view method, const Json& params);

private:
    std::shared_ptr<service::Facts> facts_;
};

}  // namespace ktune
