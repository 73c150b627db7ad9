#include "db/upkeep.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "service/jobs/sizes/size_learner.hpp"
#include "service/methods/methods.hpp"
#include "service/tuning/machine.hpp"

namespace ktune::service {
namespace {

/// Removes the versions that no name means any more, with the results that are theirs alone.
class Pruning {
public:
    Pruning(Service& service, std::optional<double> older_than_s) : store_(service.store) {
        if (older_than_s) latest_us_ = static_cast<double>(store_.now_us()) - *older_than_s * 1e6;
        for (const auto& job : service.scheduler.jobs()) {
            if (!job->ended()) busy_.insert(job->order.spec);
        }
        for (const auto& study : service.studies.all()) {
            busy_.insert(study->target().kernel->record().spec);
        }
    }

    /// To be called in a transaction.
    void run(Sqlite& database);

    Json versions = Json::array();
    std::set<std::string> removed_ids;
    std::int64_t kept = 0;  ///< Old versions that stay.
    std::set<std::string> stored_inputs;

private:
    [[nodiscard]] bool may_go(const Holdings& holdings, std::int64_t date_us) const {
        if (latest_us_) return static_cast<double>(date_us) < *latest_us_;
        return holdings.winners == 0 && holdings.pins == 0;
    }

    void list(const std::string& name, const Json& id, const Holdings& lost, std::int64_t date_us) {
        versions.push_back({{"kernel", name},
                            {"spec", id},
                            {"trials", lost.trials},
                            {"answers", lost.winners},
                            {"pins", lost.pins},
                            {"date_us", date_us > 0 ? Json(date_us) : Json()}});
    }

    Store& store_;
    std::optional<double> latest_us_;
    std::set<std::string> busy_;
};

void Pruning::run(Sqlite& database) {
    const auto catalog = store_.catalog();
    auto holdings = stored_holdings(database);
    std::map<ResultOwner, int> sharers;
    for (const auto& [id, version] : catalog->versions()) {
        const ResultOwner owner{version->name(), version->record().hash};
        // The pins of a built-in's earlier code are still served.
        const auto held = holdings.find(owner);
        if (catalog->current(version) == version ||
            (held != holdings.end() && held->second.pins > 0))
            ++sharers[owner];
    }
    // An upgrade leaves the results of a built-in's earlier code behind.
    for (const auto& [owner, held] : holdings) {
        if (sharers.contains(owner)) continue;
        if (!may_go(held, held.date_us)) {
            ++kept;
            continue;
        }
        remove_results(database, owner);
        list(owner.first, nullptr, held, held.date_us);
    }
    // An older imported version is still meant where it answers for its name.
    std::set<std::string> serving;
    for (const auto& named : catalog->latest()) {
        if (catalog->answering(named.second).size() == 1) continue;
        each_answer_of_name(store_, named.second, [&](const Target& target, const Answer&) {
            serving.insert(target.kernel->record().spec);
        });
    }
    for (const auto& record : stored_kernels(database)) {
        const auto named = catalog->find_name(record.name);
        if (named && named->record().spec == record.spec) continue;
        if (serving.contains(record.spec)) continue;
        const ResultOwner owner{record.name, record.hash};
        const auto& held = holdings[owner];
        const auto date_us = std::max(held.date_us, record.registered_us);
        if (busy_.contains(record.spec) || !may_go(held, date_us)) {
            ++kept;
            continue;
        }
        remove_version(database, record.spec);
        removed_ids.insert(record.spec);
        const bool last = --sharers[owner] == 0;
        if (last) remove_results(database, owner);
        list(record.name, record.spec, last ? held : Holdings{}, date_us);
    }
    stored_inputs = all_stored_inputs(database);
}

/// Adds each file to `listed`. With `dry_run` it stays where it is.
void remove_unused_data(const Service& service, std::set<std::string> wanted,
                        const std::set<std::string>& removed_ids, bool dry_run, Json& listed) {
    wanted.merge(service.data_in_use(removed_ids));
    for (const auto& path : unused_uploads(service.home.data(), wanted)) {
        std::error_code error;
        const auto size_bytes = file_size(path, error);
        if (error || (!dry_run && !remove(path, error))) continue;
        listed.push_back({{"name", path.filename().string()}, {"size_bytes", size_bytes}});
    }
}

}  // namespace

void prune_method(const Call& call) {
    auto& service = call.service;
    auto& store = service.store;
    const bool dry_run = call.params.flag("dry_run");
    Pruning pruning(service, call.params.positive("older_than_s"));
    Json result{{"dry_run", dry_run}, {"files", Json::array()}, {"notes", Json::array()}};
    result["database_bytes_before"] = store.with_database(database_bytes);
    if (dry_run) {
        store.with_database([&](Sqlite& database) {
            const Transaction never_committed(database);
            pruning.run(database);
        });
    } else {
        // On a full disk even a deletion in the database needs the room that this frees.
        remove_unused_data(service, store.with_database(all_stored_inputs), {}, false,
                           result["files"]);
        store.change_all([&](Sqlite& database) { pruning.run(database); });
        refresh_size_models(service);
    }
    remove_unused_data(service, pruning.stored_inputs, pruning.removed_ids, dry_run,
                       result["files"]);
    if (!dry_run) {
        try {
            store.with_database(shrink_database);
        } catch (const Error& error) {
            result["notes"].push_back(
                fmt::format("The database could not be shrunk: {}", error.what()));
        }
        malloc_trim(0);
        service.log.info(fmt::format("pruned {} versions and {} data files",
                                     pruning.versions.size(), result["files"].size()));
    }
    result["database_bytes"] = store.with_database(database_bytes);
    result["versions"] = std::move(pruning.versions);
    result["kept"] = pruning.kept;
    call.reply.result(result);
}

void examine_method(const Call& call) {
    const auto& home = call.service.home;
    auto problems = Json::array();
    const auto note = [&](const std::string& text, const std::string& fix) {
        problems.push_back({{"text", text}, {"fix", fix}});
    };
    const std::string make_room =
        "free some space there, or let the daemon's user write the folder";
    if (const auto fault = tuning::write_fault(home.state)) note("the daemon " + *fault, make_room);
    if (const auto fault = tuning::cache_fault(home.cache)) {
        note("the daemon " + *fault + "; drivers need that cache to build kernels", make_room);
    }
    try {
        for (const auto& kernel : call.service.store.with_database(damaged_kernels)) {
            note(fmt::format("results of \"{}\" in {} are damaged", kernel,
                             home.database().string()),
                 "restore a backup, or `ktune forget` that kernel and tune it again");
        }
    } catch (const Error& error) {
        note(error.what(), "restore a backup, or move the file away");
    }
    call.reply.result({{"problems", std::move(problems)}});
}

}  // namespace ktune::service
