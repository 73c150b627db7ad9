#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "service/protocol/messages.hpp"

namespace ktune {

/// A snapshot with its facts, or a bundle, as it was when read; docs/protocol.md describes both. It
/// never changes, so threads and the children of a fork may share it.
class SnapshotText {
public:
    /// One that cannot be used has a `fault`, and nothing in it.
    explicit SnapshotText(const std::filesystem::path& path);
    SnapshotText(std::string origin, std::string content);
    SnapshotText(const SnapshotText&) = delete;
    SnapshotText& operator=(const SnapshotText&) = delete;

    /// How messages name it.
    [[nodiscard]] const std::string& origin() const { return origin_; }
    [[nodiscard]] const std::string& fault() const { return fault_; }

    [[nodiscard]] bool is_bundle() const { return is_bundle_; }

    /// The rows of `devices`, with CUDA's.
    [[nodiscard]] const Json& devices() const { return devices_; }

    /// The lines that each hold an Answer.
    [[nodiscard]] std::string_view answers() const { return answers_; }

    /// Empty where there are none, or none that go with this snapshot.
    [[nodiscard]] std::string_view facts() const { return facts_; }

private:
    /// Returns the first line.
    Json take_apart();
    void read_facts(const std::filesystem::path& path, const Json& mark);

    std::string origin_;
    std::string fault_;
    bool is_bundle_ = false;
    std::string content_;
    std::string facts_content_;
    Json devices_ = Json::array();
    std::string_view answers_;
    std::string_view facts_;
};

}  // namespace ktune
