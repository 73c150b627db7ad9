#include "service/methods/import_file.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "db/formats/result_file.hpp"
#include "db/merge.hpp"
#include "service/home/upload.hpp"
#include "service/jobs/job.hpp"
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
    if (own && own->record().kind == KernelKind::builtin) {
        if (!kernel.hash.empty()) return own;
        throw InputError("that is a built-in's name; give these results another with --name");
    }
    if (auto spec = portable_spec(kernel, context.home)) {
        return std::make_shared<const KnownKernel>(std::move(*spec), KernelKind::imported);
    }
    KernelRecord record{.name = kernel.name,
                        .hash = kernel.hash.empty() ? study_hash(kernel.params, "") : kernel.hash,
                        .kind = KernelKind::imported,
                        .params = kernel.params,
                        .constraints = kernel.constraints};
    record.spec = content_hash(Json::array({"imported", record.name, record.hash}).dump());
    return std::make_shared<const KnownKernel>(std::move(record), context.home.data());
}

/// Gives a set its kernel's hash, and its Problem in the form that is a key.
void key_set(ResultSet& set, const KnownKernel& kernel) {
    if (set.device.name.empty()) throw InputError("its device has no name");
    if (set.hash.empty()) set.hash = kernel.record().hash;
    if (set.hash == kernel.record().hash) set.problem = kernel.canonical(set.problem);
}

/// Checks the kernels and keys their sets. Returns the versions that must be stored.
std::vector<KernelRecord> admit_kernels(const Context& context, Results& results) {
    std::vector<KernelRecord> records;
    for (const auto& portable : results.kernels) {
        try {
            if (portable.name.empty()) throw InputError("it has no name");
            const auto kernel = imported_kernel(context, portable);
            for (auto& set : results.sets) {
                if (set.kernel == portable.name && set.hash == portable.hash) key_set(set, *kernel);
            }
            if (kernel->record().kind == KernelKind::builtin) continue;
            records.push_back(kernel->record());
            records.back().registered_us = portable.date_us;
        } catch (const InputError& error) {
            throw InputError(fmt::format("kernel \"{:.100}\": {}", portable.name, error.what()),
                             error.kind());
        }
    }
    return records;
}

/// Leaves out what the user has forgotten, and the kernels that this leaves with no results.
void leave_out_forgotten(Store& store, Results& results, std::vector<KernelRecord>& records) {
    std::set<std::string> emptied;
    store.with_database([&](Sqlite& database) {
        std::vector<ResultSet> kept;
        for (auto& set : results.sets) {
            if (remove_forgotten(database, set)) {
                emptied.insert(set.kernel);
            } else {
                kept.push_back(std::move(set));
            }
        }
        results.sets = std::move(kept);
    });
    for (const auto& set : results.sets) emptied.erase(set.kernel);
    std::erase_if(records,
                  [&](const KernelRecord& record) { return emptied.contains(record.name); });
}

Json merge_results(Context& context, Results results, Forgotten forgotten) {
    auto records = admit_kernels(context, results);
    if (forgotten == Forgotten::stays_out) leave_out_forgotten(context.store, results, records);
    const auto devices = context.store.devices();
    std::vector<std::int64_t> taken;
    context.store.change_all([&](Sqlite& database) {
        for (const auto& record : records) merge_kernel(database, record);
        for (const auto& device : results.devices) {
            if (std::ranges::count(devices->present, device.identity, &Device::identity) == 0) {
                merge_device(database, device);
            }
        }
        for (const auto& set : results.sets) {
            const bool has_spec = std::ranges::none_of(records, [&](const KernelRecord& record) {
                return record.hash == set.hash && record.files.main.empty();
            });
            taken.push_back(merge_set(database, set, has_spec));
        }
    });

    const auto catalog = context.store.catalog();
    auto rows = Json::array();
    std::size_t trials = 0;
    for (const auto& set : results.sets) {
        const auto best = fastest(set.trials);
        const auto named = catalog->find_name(set.kernel);
        rows.push_back({{"kernel", set.kernel},
                        {"device", set.device},
                        {"problem", set.problem},
                        {"trials", set.trials.size()},
                        {"new_trials", taken[rows.size()]},
                        {"counts", count_by_status(set.trials)},
                        {"best", best ? Json(*best) : Json()},
                        {"latest", named && named->record().hash == set.hash}});
        trials += set.trials.size();
    }
    return {{"trials", trials},
            {"new_trials", std::accumulate(taken.begin(), taken.end(), std::int64_t{0})},
            {"results", std::move(rows)}};
}

}  // namespace

Json import_file(Context& context, const std::filesystem::path& path, const std::string& name,
                 Forgotten forgotten) {
    auto file = read_result_file(path, name);
    if (file.format == "t1") throw InputError(name + ": a T1 input file holds no results");
    try {
        auto result = merge_results(context, std::move(file.results), forgotten);
        malloc_trim(0);
        context.log.info(fmt::format("imported {}: {} Trials, {} of them new", name,
                                     result["trials"].dump(), result["new_trials"].dump()));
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
