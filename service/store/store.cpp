#include "service/store/store.hpp"

#include <fmt/core.h>
#include <sys/vfs.h>
#include <utility>

#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "db/devices.hpp"
#include "db/schema.hpp"
#include "db/size_models.hpp"
#include "db/trials.hpp"
#include "service/answers/carry.hpp"

namespace ktune::service {
namespace {

std::string boot_id() {
    std::string id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
    return id;
}

Sqlite open_home_database(const Home& home) {
    struct statfs status {};
    if (statfs(home.state.c_str(), &status) != 0) {
        throw std::system_error(errno, std::generic_category(), home.state);
    }
    return open_database(home.database(), status.f_type);
}

}  // namespace

Store::Store(Home home, Log& log)
    : home_(std::move(home)),
      log_(log),
      boot_(boot_id()),
      generation_(home_, log),
      database_(open_home_database(home_)),
      facts_(facts_beside(home_.snapshot())),
      snapshot_(home_.snapshot()) {
    try {
        Transaction transaction(database_);
        close_launches(database_, boot_, now_us());
        transaction.commit();
    } catch (const Error& error) {
        log_.warning(fmt::format("{}. Look-ups are served, but Jobs will fail.", error.what()));
    }
    load();
    generation_.raise();
}

std::int64_t Store::now_us() {
    const std::int64_t clock_us =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
    auto last = last_date_us_.load();
    while (!last_date_us_.compare_exchange_weak(last, std::max(clock_us, last + 1))) continue;
    return std::max(clock_us, last + 1);
}

std::int64_t Store::next_date_us(const ResultKey& key) {
    const std::scoped_lock lock(mutex_);
    return take_date_us(key);
}

std::int64_t Store::take_date_us(const ResultKey& key) {
    constexpr std::size_t most_dated_keys = 1024;
    if (key_dates_us_.size() == most_dated_keys) key_dates_us_.clear();
    const auto [newest, added] = key_dates_us_.try_emplace({key.hash + key.kernel, key.problem});
    if (added) newest->second = newest_date_us(database_, key);
    return newest->second = std::max(now_us(), newest->second + 1);
}

void Store::load() {
    const auto before = catalog_.load();
    auto catalog = std::make_shared<Catalog>(builtins_);
    for (auto& record : stored_kernels(database_)) {
        // A version that is in memory already has its Spec parsed and its defaults found.
        auto kernel = before ? before->find_id(record.spec) : nullptr;
        if (!kernel || !kernel->has_spec() || kernel->record().kind != record.kind) {
            kernel = std::make_shared<const KnownKernel>(std::move(record), home_.data());
        }
        catalog->add(kernel);
    }
    for (const auto& [id, version] : builtins_.versions()) {
        if (builtins_.current(version) != version &&
            !has_problem_rows(database_, version->name(), version->record().hash))
            catalog->set_dormant(version);
    }
    key_dates_us_.clear();
    facts_.outdate();
    auto list = std::make_shared<DeviceList>(*devices());
    list->stored = stored_devices(database_);
    auto answers = read_answers(*catalog, *list);
    devices_ = std::move(list);
    answers_ = std::move(answers);
    catalog_ = std::move(catalog);
}

std::shared_ptr<Answers> Store::read_answers(const Catalog& catalog, const DeviceList& devices) {
    auto answers = std::make_shared<Answers>();
    auto trials = telling_trials(database_);
    each_stored_problem(database_, {}, [&](StoredProblem&& stored) {
        const auto own = trials.extract(stored.row);
        put_results(*answers, catalog, devices, std::move(stored),
                    own ? std::move(own.mapped()) : std::vector<TrialSummary>{});
    });
    for (const auto& model : stored_size_models(database_)) answers->put(model);
    return answers;
}

void Store::change_rows(const std::function<std::vector<ProblemRow>(Sqlite&)>& change) {
    const std::scoped_lock lock(mutex_);
    Transaction transaction(database_);
    const auto rows = change(database_);
    transaction.commit();
    std::vector<SnapshotFile::Change> changed;
    for (const auto row : rows) {
        each_stored_problem(database_, {.row = row}, [&](StoredProblem&& stored) {
            facts_.changes().add_problem(stored);
            const auto kernel = stored.kernel;
            for (auto& problem :
                 put_results(*answers_.load(), *catalog(), *devices(), std::move(stored)))
                changed.push_back({kernel, std::move(problem)});
        });
    }
    if (!changed.empty()) announce(changed);
}

void Store::change_all(const std::function<void(Sqlite&)>& change) {
    const std::scoped_lock lock(mutex_);
    Transaction transaction(database_);
    change(database_);
    transaction.commit();
    load();
    announce();
}

void Store::add_kernel(const KernelPointer& kernel, bool takes_name) {
    const std::scoped_lock lock(mutex_);
    auto record = kernel->record();
    const auto named = catalog()->find_name(record.name);
    const auto known = catalog()->find_id(record.spec);
    const bool has_name = !named || named->record().spec == record.spec;
    const bool is_known = known && known->record().kind == record.kind;
    if (is_known && (has_name || !takes_name)) return;
    takes_name |= has_name;
    record.registered_us = takes_name
                               ? std::max(now_us(), last_registered_us(database_, record.name) + 1)
                               : never_registered;
    store_kernel(database_, record);
    auto next = std::make_shared<Catalog>(*catalog());
    next->add(kernel, takes_name);
    catalog_ = std::move(next);
    facts_.changes().add_kernel(*kernel, takes_name);
    announce(std::vector{SnapshotFile::Change{record.name}});
}

void Store::wake_builtin(const std::string& id, const DeviceIdentity& device,
                         const Problem& problem) {
    const auto version = catalog()->find_id(id);
    if (!catalog()->is_dormant(version)) return;
    change_all([&](Sqlite& database) {
        problem_row(database, {version->name(), version->record().hash, device, problem});
    });
}

void Store::set_devices(std::vector<Device> present, std::string failure,
                        const std::function<void()>& visible) {
    const std::scoped_lock lock(mutex_);
    const auto before = devices();
    auto list = std::make_shared<DeviceList>(*before);
    list->present = std::move(present);
    list->failure = std::move(failure);
    for (const auto& device : list->present) {
        std::erase_if(list->stored,
                      [&](const Device& old) { return old.identity == device.identity; });
        list->stored.emplace_back(device).pci_address.clear();
    }
    // Carrying a Config between a built-in's versions takes the device's limits.
    const auto is_new = [&](const Device& device) {
        return before->limits(device.identity) == nullptr;
    };
    try {
        if (std::ranges::any_of(list->present, is_new)) answers_ = read_answers(*catalog(), *list);
    } catch (const Error& error) {
        log_.warning(fmt::format("cannot read the results again: {}", error.what()));
    }
    devices_ = list;
    visible();
    if (snapshot_.written() && list->present == before->present) return;
    try {
        for (const auto& device : list->present) store_device(database_, device);
    } catch (const Error& error) {
        log_.warning(fmt::format("cannot store the devices: {}", error.what()));
    }
    facts_.changes().add_devices(*list);
    // No winner has changed, so an old snapshot is better than none.
    if (!write_snapshot({})) snapshot_retry_.request();
    generation_.raise();
}

void Store::add_trial(const ResultKey& key, Trial trial) {
    const std::scoped_lock lock(mutex_);
    trial.date_us = take_date_us(key);
    trial.basis.checks = checks_version;
    Transaction transaction(database_);
    store_trial(database_, problem_row(database_, key), trial);
    transaction.commit();
    const auto summary = summarize(trial);
    facts_.changes().add_trial({.kernel = key.kernel,
                                .hash = key.hash,
                                .device = key.device,
                                .problem = stored_text(key.problem)},
                               summary);
    const auto problems = answers_.load()->add_trial(key, summary);
    if (!problems) return;
    if (trial.status != Status::ok) recall_trials(key, trial.config);
    std::vector<SnapshotFile::Change> changed;
    const auto known = catalog();
    for (const auto& problem : *problems) {
        changed.push_back({key.kernel, problem});
        for (const auto& version : known->builtin_versions(key.kernel)) {
            auto theirs = carried_problem(*known, *version, key.hash, problem);
            if (theirs && theirs != problem) changed.push_back({key.kernel, std::move(theirs)});
        }
    }
    announce(changed);
}

/// Where a Config has passed matters once it has failed somewhere.
void Store::recall_trials(const ResultKey& key, const Config& config) {
    for (const auto& found : trials_of_config(database_, key, config)) {
        each_stored_problem(database_, {.row = found.first}, [&](StoredProblem&& stored) {
            for (const auto& trial : found.second) facts_.changes().add_trial(stored, trial);
            put_results(*answers_.load(), *catalog(), *devices(), std::move(stored), found.second);
        });
    }
}

void Store::add_race(const ResultKey& key, Race race) {
    change_rows(
        [&](Sqlite& database) { return std::vector{write_race(database, key, std::move(race))}; });
}

ProblemRow Store::write_race(Sqlite& database, const ResultKey& key, Race race) {
    const auto row = problem_row(database, key);
    race.date_us = take_date_us(key);
    race.basis.checks = checks_version;
    store_race(database, row, race);
    return row;
}

void Store::set_size_model(const StoredSizeModel& stored) {
    const std::scoped_lock lock(mutex_);
    store_size_model(database_, stored);
    facts_.changes().add_model(stored);
    if (answers_.load()->put(stored)) announce(std::vector<SnapshotFile::Change>{});
}

void Store::set_launch(const ResultKey& key, const Config* config) {
    change_rows([&](Sqlite& database) {
        if (config != nullptr) {
            store_launch(database, problem_row(database, key), *config, boot_);
        } else if (const auto row = find_problem_row(database, key)) {
            remove_launch(database, *row);
        }
        return std::vector<ProblemRow>{};
    });
}

void Store::announce(const SnapshotFile::Changes& changes) {
    if (!write_snapshot(changes)) {
        // The old one may hold a winner that has just been found wrong.
        std::error_code ignored;
        remove(home_.snapshot(), ignored);
        snapshot_retry_.request();
    }
    generation_.raise();
}

bool Store::write_snapshot(const SnapshotFile::Changes& changes) {
    try {
        snapshot_.replace(*this, changes, [&] {
            return facts_.write([&](FactWriter& facts) { add_all_facts(facts); });
        });
        if (std::exchange(snapshot_fails_, false)) log_.info("the snapshot is written again");
    } catch (const std::exception& error) {
        if (!std::exchange(snapshot_fails_, true)) {
            log_.warning(fmt::format("the snapshot has to wait: {}", error.what()));
        }
    }
    return !snapshot_fails_;
}

void Store::add_all_facts(FactWriter& facts) {
    facts.add_devices(*devices());
    for (const auto& named : builtins_.latest()) facts.add_builtin(*catalog(), named.first);
    for (auto& record : stored_kernels(database_))
        facts.add_kernel(KnownKernel(std::move(record), {}), true);
    add_stored_results(facts, database_, [](const StoredProblem&) { return true; });
}

}  // namespace ktune::service
