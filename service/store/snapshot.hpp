#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "service/answers/answers.hpp"

namespace ktune::service {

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

    void replace(const Answers& answers, const Catalog& catalog, const DeviceList& devices,
                 Changes changes);

private:
    struct Line {
        std::size_t kernel_hash;
        std::size_t problem_hash;
        std::size_t size_bytes;
    };

    std::filesystem::path path_;
    std::optional<struct stat> status_;  ///< Tells whether the file is still the one written.
    std::size_t head_bytes_ = 0;
    std::vector<Line> lines_;
};

}  // namespace ktune::service
