#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "db/problems.hpp"
#include "service/answers/catalog.hpp"
#include "tuner/plan/device_list.hpp"

namespace ktune::service {

/// The file from which clients serve exact matches when no daemon answers. Its format is in
/// docs/protocol.md. Making a line takes far longer than copying it, so a replacement takes the
/// lines that have not changed from the file before it.
class SnapshotFile {
public:
    /// The StoredProblems whose lines may have changed, or nothing for all.
    using Changes = std::optional<std::vector<ProblemFilter>>;

    explicit SnapshotFile(std::filesystem::path path) : path_(std::move(path)) {}

    /// Whether the last `replace` succeeded.
    [[nodiscard]] bool written() const { return status_.has_value(); }

    void replace(Sqlite& database, const Catalog& catalog, const DeviceList& devices,
                 Changes changes);

private:
    struct Line {
        ProblemRow row;
        std::size_t size_bytes;
    };

    std::filesystem::path path_;
    std::optional<struct stat> status_;  ///< Tells whether the file is still the one written.
    std::size_t head_bytes_ = 0;
    std::vector<Line> lines_;
};

}  // namespace ktune::service
