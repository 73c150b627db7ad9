#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

/// Telling the machine's faults from a Config's.
namespace ktune::tuning {

/// Ends a tuning, and says nothing of any Config. It is no Error, because the steps of a tuning
/// take an Error for a verdict on the Spec.
class MachineFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Why the files of one build would not fit into `folder`, or could not be written there.
[[nodiscard]] std::optional<std::string> write_fault(const std::filesystem::path& folder);

/// The same for the cache, with the folder of each driver in it.
[[nodiscard]] std::optional<std::string> cache_fault(const std::filesystem::path& cache);

/// Throws MachineFault if the cache cannot be written, or if the `evidence` of a failure tells of
/// something that the system has run out of.
void require_sound_machine(const std::filesystem::path& cache, const std::string& evidence);

/// Whether a build log finds fault with the source, which no cache can cause.
[[nodiscard]] bool blames_source(const std::string& log);

/// Removes all that the cache holds, except the SpareCaches in use.
void empty_cache(const std::filesystem::path& cache);

/// A cache that begins empty, so that nothing in it is damaged. It is removed with this object.
class SpareCache {
public:
    explicit SpareCache(const std::filesystem::path& cache);
    SpareCache(const SpareCache&) = delete;
    SpareCache& operator=(const SpareCache&) = delete;
    ~SpareCache();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace ktune::tuning
