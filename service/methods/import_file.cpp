#include "service/methods/import_file.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "db/formats/result_file.hpp"
#include "db/merge.hpp"
#include "service/answers/carry.hpp"
#include "service/answers/named_version.hpp"
#include "service/home/upload.hpp"
#include "service/jobs/job.hpp"
#include "service/jobs/sizes/size_learner.hpp"
#include "service/jobs/study.hpp"
#include "tuner/base/hash.hpp"

namespace ktune::service {
namespace {

/// The kernel's Spec, if it has one and the data that it reads is here.
std::optional<Spec> portable_spec(const PortableKernel& kernel, const Home& home) {
    if (kernel.files.main.empty()) return std::nullopt;
    auto files = kernel.files;
    try {
        for (auto& [path, file] : files.data) file = uploaded_file(home.data(), file.hash);
    } catch (const InputError&) {
        return std::nullopt;
    }
    auto spec = parse_spec(files);
    if (spec.name != kernel.name || spec.hash != kernel.hash) {
        throw InputError("its Spec is not the one that its results were measured with");
    }
    return spec;
}

/// What the daemon would know the kernel as. A built-in is known already.
KernelPointer imported_kernel(const Context& context, const PortableKernel& kernel) {
    auto own = context.store.catalog()->find_name(kernel.name);
    if (own && own->is_builtin()) {
        if (!is_placeholder_hash(kernel.hash)) return own;
        throw InputError("that is a built-in's name; give these results another with --name");
    }
    if (auto spec = portable_spec(kernel, context.home)) {
        return std::make_shared<const KnownKernel>(std::move(*spec), KernelKind::imported);
    }
    KernelRecord record{
        .name = kernel.name,
        .hash = is_placeholder_hash(kernel.hash) ? study_hash(kernel.params, "") : kernel.hash,
        .kind = KernelKind::imported,
        .params = kernel.params,
        .constraints = kernel.constraints};
    record.spec = content_hash(Json::array({"imported", record.name, record.hash}).dump());
    return std::make_shared<const KnownKernel>(std::move(record), context.home.data());
}

/// Gives a set its kernel's hash, and its Problem in the form that is a key.
void key_set(ResultSet& set, const KnownKernel& kernel) {
    if (set.device.name.empty()) throw InputError("its device has no name");
    if (is_placeholder_hash(set.hash)) set.hash = kernel.record().hash;
    if (set.hash == kernel.record().hash) set.problem = kernel.canonical(set.problem);
}

template <class Step>
void about_kernel(const std::string& name, const Step& step) {
    try {
        step();
    } catch (const InputError& error) {
        throw InputError(fmt::format("kernel \"{:.100}\": {}", name, error.what()), error.kind());
    }
}

/// Says in a row of the result what the kernel's name is served there.
void add_served(Json& row, const Store& store, const ResultKey& key) {
    const auto answers = store.answers();
    const auto catalog = store.catalog();
    auto meant = catalog->find_name(key.kernel);
    if (meant) meant = version_meant(*answers, *catalog, meant, key.device, key.problem);
    const auto problem = meant
                             ? carried_problem(*catalog, *meant, key.hash, stored_text(key.problem))
                             : std::nullopt;
    const bool latest = problem.has_value();
    const auto devices = store.devices();
    const auto answer = latest ? answers->exact(*meant, key.device, devices->limits(key.device),
                                                stored_values(*problem))
                               : std::nullopt;
    row["latest"] = latest;
    row["pinned"] = answer && answer->source == Source::pinned;
    row["best"] = nullptr;
    if (!answer || !answer->measured) return;
    const Json served =
        Trial{.config = stored_values(answer->config), .time_us = answer->measured->time_us};
    // The file's own Trial also has its date and its repeats.
    const Json fastest = row.at("fastest");
    const bool same = !fastest.is_null() && fastest.at("config") == served.at("config") &&
                      fastest.at("time_us") == served.at("time_us");
    row["best"] = same ? fastest : served;
}

/// One file on its way into the database.
class Import {
public:
    /// Checks the kernels.
    Import(Context& context, ResultStream results, Forgotten forgotten);

    /// To be called once, in a transaction.
    void merge(Sqlite& database);

    [[nodiscard]] Json result();

private:
    /// A row of the result takes ten times the memory of a set with few Trials.
    static constexpr std::size_t most_rows = 2'000;

    void merge_one(Sqlite& database, ResultSet set, TrialStream trials);

    Context& context_;
    ResultStream results_;
    Forgotten forgotten_;
    /// By the name and the hash that the file has.
    std::map<std::pair<std::string, std::string>, KernelPointer> kernels_;
    std::vector<KernelRecord> records_;   ///< The versions to store.
    std::set<std::string> without_spec_;  ///< Their hashes.
    std::set<std::string> emptied_;
    std::set<std::string> merged_;
    Json rows_ = Json::array();
    std::vector<ResultKey> row_keys_;
    std::int64_t unlisted_ = 0;
    std::int64_t trials_ = 0;
    std::int64_t new_trials_ = 0;
};

Import::Import(Context& context, ResultStream results, Forgotten forgotten)
    : context_(context), results_(std::move(results)), forgotten_(forgotten) {
    for (auto& listed : results_.kernels) {
        const auto portable = std::move(listed);
        about_kernel(portable.name, [&] {
            if (portable.name.empty()) throw InputError("it has no name");
            const auto kernel = imported_kernel(context, portable);
            kernels_.emplace(std::pair(portable.name, portable.hash), kernel);
            if (kernel->is_builtin()) return;
            records_.push_back(kernel->record());
            records_.back().registered_us = portable.date_us;
            if (!kernel->has_spec()) without_spec_.insert(kernel->record().hash);
        });
    }
}

void Import::merge(Sqlite& database) {
    const auto devices = context_.store.devices();
    for (const auto& device : results_.devices) {
        if (std::ranges::count(devices->present, device.identity, &Device::identity) == 0) {
            merge_device(database, device);
        }
    }
    results_.each_set(
        [&](const ResultSet& set, const TrialStream& trials) { merge_one(database, set, trials); });
    // The file's text goes before the Store reads its Answers again.
    results_ = {};
    for (const auto& record : records_) {
        if (merged_.contains(record.name) || !emptied_.contains(record.name)) {
            merge_kernel(database, record);
        }
    }
}

void Import::merge_one(Sqlite& database, ResultSet set, TrialStream trials) {
    about_kernel(set.kernel, [&] { key_set(set, *kernels_.at({set.kernel, set.hash})); });
    if (forgotten_ == Forgotten::stays_out && remove_forgotten(database, set, trials)) {
        emptied_.insert(set.kernel);
        return;
    }
    merged_.insert(set.kernel);
    std::int64_t count = 0;
    std::map<Status, std::int64_t> by_status;
    std::optional<Trial> fastest;
    const auto counting = [&](const auto& visit) {
        trials([&](const Trial& trial) {
            ++count;
            ++by_status[trial.status];
            if (trial.status == Status::ok && (!fastest || trial.time_us < fastest->time_us))
                fastest = trial;
            visit(trial);
        });
    };
    const auto taken = merge_set(database, set, counting, !without_spec_.contains(set.hash));
    trials_ += count;
    new_trials_ += taken;
    if (rows_.size() == most_rows) {
        ++unlisted_;
        return;
    }
    auto counts = count_by_status({});
    for (const auto& [status, number] : by_status) counts[to_text(status)] = number;
    rows_.push_back({{"kernel", set.kernel},
                     {"device", set.device},
                     {"problem", set.problem},
                     {"trials", count},
                     {"new_trials", taken},
                     {"counts", counts},
                     {"fastest", fastest ? Json(*fastest) : Json()}});
    row_keys_.push_back({set.kernel, set.hash, set.device, set.problem});
}

Json Import::result() {
    for (std::size_t i = 0; i < rows_.size(); ++i)
        add_served(rows_[i], context_.store, row_keys_[i]);
    Json result{{"trials", trials_}, {"new_trials", new_trials_}};
    result["results"] = std::move(rows_);
    if (unlisted_ > 0) result["unlisted_results"] = unlisted_;
    return result;
}

Json merge_results(Context& context, ResultStream results, Forgotten forgotten) {
    Import work(context, std::move(results), forgotten);
    context.store.change_all([&](Sqlite& database) { work.merge(database); });
    refresh_size_models(context);
    return work.result();
}

}  // namespace

Json import_file(Context& context, const std::filesystem::path& path, const std::string& name,
                 Forgotten forgotten) {
    auto file = open_result_file(path, name);
    if (file.format == "t1") throw InputError(name + ": a T1 input file holds no results");
    try {
        auto result = merge_results(context, std::move(file.results), forgotten);
        malloc_trim(0);
        context.log.info(fmt::format("imported {}: {} Trials, {} of them new", name,
                                     result["trials"].dump(), result["new_trials"].dump()));
        for (const auto& note : file.notes) context.log.warning(note);
        return result;
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name, error.what()), error.kind());
    }
}

void import_from_settings(Context& context) {
    const auto settings = context.settings();
    for (const auto& path : settings->imports) {
        try {
            import_file(context, path, path.string(), Forgotten::stays_out);
        } catch (const Error& error) {
            context.log.warning(fmt::format("cannot import {}", error.what()));
        }
    }
}

}  // namespace ktune::service
