#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "clients/c/answer.hpp"

namespace ktune {

struct DeviceIdentity;

using Names = std::set<std::string>;

/// A daemon's snapshot file as it was when read, which docs/protocol.md describes. Parsing every
/// line would take a second for 100,000 of them, so lines are indexed by their sizes, and only
/// those that may match are parsed.
class Snapshot {
public:
    /// A file that cannot be used gives a Snapshot whose Answers say why.
    explicit Snapshot(std::filesystem::path path);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;

    /// The exact match for the params of a `get`, or an `unavailable` error.
    [[nodiscard]] ktune_answer find(const Json& params) const;

    [[nodiscard]] Names kernels(const std::string& prefix) const;

private:
    struct Size {
        std::int64_t value;
        std::size_t line;
    };

    void read();
    void index(std::string_view line);
    [[nodiscard]] std::vector<std::string_view> candidates(const Json& problem) const;
    [[nodiscard]] std::optional<DeviceIdentity> device_meant(const std::vector<Json>& lines,
                                                             const Json& asked) const;
    [[nodiscard]] const Json* on_device(const std::vector<Json>& lines, const Json& asked) const;

    std::filesystem::path path_;
    std::string fault_;
    std::string text_;
    Json devices_;
    std::vector<std::string_view> lines_;
    std::vector<Size> sizes_;
    std::vector<std::string_view> unindexed_;  ///< Spaced otherwise than the daemon writes them.
};

}  // namespace ktune
