#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "clients/c/answer.hpp"
#include "clients/c/rule/rule.hpp"
#include "clients/c/snapshot_text.hpp"

namespace ktune {

struct DeviceIdentity;

using Names = std::set<std::string>;

/// Answers from a snapshot or a bundle: its exact matches, and all else by the daemon's rule where
/// it has facts. Parsing every line would take a second for 100,000 of them, so lines are indexed
/// by their sizes, and only those that may match are parsed. It has no lock.
class Snapshot {
public:
    /// A text with a fault gives Answers that say why.
    explicit Snapshot(std::shared_ptr<const SnapshotText> text);

    [[nodiscard]] const SnapshotText& text() const { return *text_; }
    [[nodiscard]] LocalRule& rule() { return rule_; }

    /// The Answer to the params of a `get`. In place of the default Config, and of any refusal, it
    /// is an `unavailable` error.
    [[nodiscard]] ktune_answer find(const Json& params);

    [[nodiscard]] Names kernels(const std::string& prefix) const;

private:
    struct Size {
        std::int64_t value;
        std::size_t line;
    };

    [[nodiscard]] ktune_answer miss(const std::string& why) const;
    /// The lines of that kernel and Problem, on any device.
    [[nodiscard]] std::vector<Json> matches(const Json& params);
    [[nodiscard]] ktune_answer find_without_facts(const std::vector<Json>& lines,
                                                  const Json& device) const;
    void index(std::string_view line);
    [[nodiscard]] std::vector<std::string_view> candidates(const Json& problem) const;
    [[nodiscard]] std::optional<DeviceIdentity> device_meant(const std::vector<Json>& lines,
                                                             const Json& asked) const;
    [[nodiscard]] const Json* on_device(const std::vector<Json>& lines, const Json& asked) const;

    std::shared_ptr<const SnapshotText> text_;
    LocalRule rule_;
    std::vector<std::string_view> lines_;
    std::vector<Size> sizes_;
    std::vector<std::string_view> unindexed_;  ///< Spaced otherwise than the daemon writes them.
};

}  // namespace ktune
