#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "db/sqlite.hpp"
#include "service/facts/records.hpp"
#include "service/store/file_stamp.hpp"
#include "tuner/base/hash.hpp"

namespace ktune::service {

/// Adds the stored results and models that are `wanted`.
void add_stored_results(FactWriter& facts, Sqlite& database,
                        const std::function<bool(const StoredProblem&)>& wanted);

/// The file beside the snapshot from which clients work out Answers when no daemon gives them. A
/// change is appended, and the snapshot says how much of the file goes with it, so a reader never
/// sees half of one, and gives the hash of that much, so that no damage hides a failure.
class FactsFile {
public:
    explicit FactsFile(std::filesystem::path path) : path_(std::move(path)) {}

    /// Takes the changes that the next `write` appends.
    [[nodiscard]] FactWriter& changes() { return changes_; }

    /// Has the next `write` start from nothing.
    void outdate() { stamp_.reset(); }

    /// Appends the changes, or replaces the file with what `add_all` gives, as it also does when
    /// they have doubled its size. Returns the `facts` of the snapshot's first line.
    [[nodiscard]] Json write(const std::function<void(FactWriter&)>& add_all);

private:
    std::filesystem::path path_;
    FactWriter changes_;
    std::optional<FileStamp> stamp_;
    ContentHash hash_;  ///< Of all that the file holds.
    std::int64_t most_bytes_ = 0;
};

}  // namespace ktune::service
