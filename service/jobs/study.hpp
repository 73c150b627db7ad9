#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "service/answers/target.hpp"
#include "service/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace ktune::service {

/// With its name, what a Study's results are keyed by: the version and the params' names.
[[nodiscard]] std::string study_hash(const std::vector<Param>& params, const std::string& version);

struct StudyOptions {
    SearchOptions search;  ///< Its `budget` counts new Trials, and its `first` are the client's.
    bool fresh = false;
    bool any_size = false;
};

/// A tuning whose Trials the client runs and times. Any thread may use it.
class Study {
public:
    /// Carries on from the Target's stored Trials.
    Study(Store& store, Target target, Space space, StudyOptions options);

    [[nodiscard]] const Target& target() const { return target_; }
    [[nodiscard]] std::size_t stored() const { return stored_; }

    /// These give the results of the methods of the same names.
    [[nodiscard]] Json ask();
    [[nodiscard]] Json tell(std::int64_t number, Trial trial, std::optional<double> build_s);
    [[nodiscard]] Json close(std::vector<Trial> raced);

    /// Serves the best stored Trial, for a client that has gone without closing. A `fresh` Study
    /// leaves the old Answer in place until it is closed.
    void leave();

private:
    void require_in_space(const char* what, const Config& config) const;

    Store& store_;
    const Target target_;
    const Space space_;
    const StudyOptions options_;
    const std::int64_t since_us_;  ///< Older Trials do not count.
    std::mutex mutex_;
    std::unique_ptr<Strategy> strategy_;
    std::vector<Trial> trials_;
    std::size_t stored_ = 0;
    std::int64_t asked_ = 0;
    std::map<std::int64_t, Config> untold_;
    std::set<Config> unasked_first_;  ///< The search does not converge before these are out.
    std::optional<Trial> best_;
};

/// Serves the best Trial of each Study that was open when an earlier daemon was killed.
void crown_open_studies(Store& store);

/// The open Studies. They are not tied to a connection, so a shell script can drive one.
class Studies {
public:
    /// Numbers start from `first`, which should differ between daemons.
    explicit Studies(std::int64_t first) : last_number_(first - 1) {}

    /// At the limit it drops the Study that has been without a client for longest, or else throws.
    std::int64_t add(std::shared_ptr<Study> study, const std::shared_ptr<void>& client,
                     std::int64_t most);

    /// Throws InputError (`unknown_study`).
    [[nodiscard]] std::shared_ptr<Study> use(std::int64_t number,
                                             const std::shared_ptr<void>& client);

    /// Null if it is not open.
    [[nodiscard]] std::shared_ptr<Study> find(std::int64_t number) const;
    void remove(std::int64_t number);

    [[nodiscard]] std::vector<std::shared_ptr<Study>> all() const;

private:
    struct Entry {
        std::shared_ptr<Study> study;
        std::weak_ptr<void> client;  ///< The last to use it.
        std::int64_t last_use = 0;
    };

    mutable std::mutex mutex_;
    std::map<std::int64_t, Entry> open_;
    std::int64_t last_number_;
    std::int64_t uses_ = 0;
};

}  // namespace ktune::service
