#include "service/store/facts_file.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "db/problems.hpp"
#include "db/size_models.hpp"
#include "db/trials.hpp"
#include "service/protocol/messages.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune::service {

void add_stored_results(FactWriter& facts, Sqlite& database,
                        const std::function<bool(const StoredProblem&)>& wanted) {
    const auto trials = telling_trials(database);
    each_stored_problem(database, {}, [&](StoredProblem&& stored) {
        if (!wanted(stored)) return;
        facts.add_problem(stored);
        if (const auto own = trials.find(stored.row); own != trials.end()) {
            for (const auto& trial : own->second) facts.add_trial(stored, trial);
        }
    });
    for (const auto& model : stored_size_models(database)) {
        if (wanted({.kernel = model.kernel, .hash = model.hash, .device = model.device}))
            facts.add_model(model);
    }
}

Json FactsFile::write(const std::function<void(FactWriter&)>& add_all) {
    const auto before = std::exchange(stamp_, std::nullopt);
    const auto added = changes_.take();
    if (before && before == stamp_of(path_) &&
        before->size_bytes + std::ssize(added) <= most_bytes_) {
        std::ofstream file(path_, std::ios::binary | std::ios::app);
        (file << added).flush();
        if (!file) fail_write(path_);
        hash_.add(added);
    } else {
        changes_ = {};
        add_all(changes_);
        const auto all = changes_.take();
        replace_file(path_, {all}, StagedFile::Writers::one);
        hash_ = {};
        hash_.add(all);
        most_bytes_ = 2 * std::ssize(all);
    }
    stamp_ = stamp_of(path_);
    if (!stamp_) fail_write(path_);
    return {{"version", facts_version}, {"hash", hash_.text()}, {"bytes", stamp_->size_bytes}};
}

}  // namespace ktune::service
