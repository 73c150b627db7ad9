#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "service/answers/knowledge.hpp"
#include "service/store/file_stamp.hpp"

namespace ktune::service {

/// A snapshot's first line.
[[nodiscard]] Json snapshot_head(const DeviceList& devices);

/// Its lines for one kernel.
[[nodiscard]] std::string snapshot_lines(const Knowledge& known, const std::string& kernel);

/// The file from which clients serve exact matches when no daemon answers. Its format is in
/// docs/protocol.md. Making a line takes far longer than copying it, so a replacement takes the
/// lines that have not changed from the file before it.
class SnapshotFile {
public:
    /// A kernel's name, and perhaps one Problem of it.
    struct Change {
        std::string kernel;
        std::optional<std::string> problem;

        friend auto operator<=>(const Change&, const Change&) = default;
    };

    /// What may have other lines than before, or nothing for all.
    using Changes = std::optional<std::vector<Change>>;

    explicit SnapshotFile(std::filesystem::path path) : path_(std::move(path)) {}

    /// Whether the last `replace` succeeded.
    [[nodiscard]] bool written() const { return status_.has_value(); }

    /// `write_facts` returns what names the facts that go with the new file.
    void replace(const Knowledge& known, Changes changes, const std::function<Json()>& write_facts);

private:
    struct Line {
        std::size_t kernel_hash;
        std::size_t problem_hash;
        std::size_t size_bytes;
    };

    std::filesystem::path path_;
    std::optional<FileStamp> status_;
    std::size_t head_bytes_ = 0;
    std::vector<Line> lines_;
};

}  // namespace ktune::service
