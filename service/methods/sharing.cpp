#include "service/methods/import_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/merge.hpp"
#include "db/trials.hpp"
#include "service/answers/carry.hpp"
#include "service/answers/named_version.hpp"
#include "service/answers/target.hpp"
#include "service/methods/methods.hpp"
#include "service/store/bundle.hpp"

namespace ktune::service {
namespace {

/// A page of an export ends with the set that takes it past this many Trials.
constexpr std::size_t trials_in_a_page = 10'000;

/// The rows that the request asks for, in their order.
std::vector<StoredProblem> exported_rows(Store& store, const RequestFields& params) {
    const auto filter = read_filter(store, params);
    const auto& kernel = filter.kernel;
    std::optional<std::string> problem;
    if (const auto given = params.values("problem"); kernel && !given.empty()) {
        problem = stored_text(kernel->canonical(given));
    }
    const auto after = params.whole("after", 0).value_or(0);
    const bool latest_alone = params.flag("latest");
    const auto catalog = store.catalog();
    const auto answers = store.answers();
    const auto is_meant = [&](const StoredProblem& stored) {
        auto meant = kernel ? kernel : catalog->find_name(stored.kernel);
        if (!meant || meant->name() != stored.kernel) return false;
        if (!filter.by_id && meant->record().kind == KernelKind::imported) {
            meant = version_meant(*answers, *catalog, meant, stored.device,
                                  stored_values(stored.problem));
        }
        return meant->record().hash == stored.hash;
    };
    // A built-in's name covers its earlier versions; with `latest`, until today's has Trials there.
    const auto is_covered = [&](Sqlite& database, const StoredProblem& stored) {
        const auto today = catalog->find_name(stored.kernel);
        if (!today || !today->is_builtin() || (kernel && kernel != today)) return false;
        const auto own = carried_problem(*catalog, *today, stored.hash, stored.problem);
        if (!own || (problem && own != problem)) return false;
        if (!latest_alone) return true;
        const auto row = find_problem_row(
            database, {stored.kernel, today->record().hash, stored.device, stored_values(*own)});
        return !row || count_trials(database, *row) == 0;
    };
    std::vector<StoredProblem> stored_rows;
    store.with_database([&](Sqlite& database) {
        each_stored_problem(database, {}, [&](StoredProblem&& stored) {
            if (stored.row <= after || !filter.takes(stored.device)) return;
            const bool is_asked = (!problem || stored.problem == *problem) &&
                                  (!(kernel || latest_alone) || is_meant(stored));
            if (!is_asked && !is_covered(database, stored)) return;
            stored_rows.push_back(std::move(stored));
        });
    });
    std::sort(stored_rows.begin(), stored_rows.end(),
              [](const StoredProblem& a, const StoredProblem& b) { return a.row < b.row; });
    return stored_rows;
}

/// The dates are read from the database, since a version in memory may have been registered again.
PortableKernel portable_kernel(const KnownKernel& kernel, const std::vector<KernelRecord>& stored) {
    const auto& record = kernel.record();
    const auto dated = std::ranges::find(stored, record.spec, &KernelRecord::spec);
    return {.name = record.name,
            .hash = record.hash,
            .files = record.files,
            .params = kernel.params(),
            .constraints = record.constraints,
            .date_us = dated == stored.end() ? 0 : std::max<std::int64_t>(dated->registered_us, 0)};
}

}  // namespace

void export_method(const Call& call) {
    auto& store = call.service.store;
    const auto stored_rows = exported_rows(store, call.params);
    const auto catalog = store.catalog();
    const auto devices = store.devices();
    const auto records = store.with_database(stored_kernels);
    Results results;
    std::set<KernelPointer> kernels;
    std::size_t trials = 0;
    Json next;
    for (const auto& stored : stored_rows) {
        const auto kernel = catalog->find_hash(stored.kernel, stored.hash);
        auto set =
            store.with_database([&](Sqlite& database) { return stored_set(database, stored); });
        if (!kernel || (set.trials.empty() && set.races.empty())) continue;
        if (kernels.insert(kernel).second)
            results.kernels.push_back(portable_kernel(*kernel, records));
        const auto device = std::ranges::find(devices->stored, set.device, &Device::identity);
        if (device != devices->stored.end() && std::ranges::count(results.devices, *device) == 0) {
            results.devices.push_back(*device);
        }
        trials += set.trials.size();
        results.sets.push_back(std::move(set));
        if (trials >= trials_in_a_page) {
            next = stored.row;
            break;
        }
    }
    auto page = export_document(results);
    page["next"] = next;
    call.reply.result(page);
}

void bundle_method(const Call& call) {
    auto& store = call.service.store;
    const auto filter = read_filter(store, call.params);
    const auto* asked = call.params.array("kernels");
    std::map<std::string, KernelPointer> by_name;
    for (const auto& entry : asked == nullptr ? Json::array() : *asked) {
        if (!entry.is_object()) RequestFields::refuse("kernels", "a list of objects");
        const auto kernel = read_kernel(store, RequestFields(entry));
        if (by_name.emplace(kernel->name(), kernel).first->second != kernel) {
            throw InputError("a bundle holds one version of \"" + kernel->name() +
                             "\", and two are named");
        }
    }
    std::vector<KernelPointer> kernels;
    kernels.reserve(by_name.size());
    for (const auto& named : by_name) kernels.push_back(named.second);
    if (by_name.empty()) {
        std::ranges::copy_if(filter.versions, std::back_inserter(kernels), [&](const auto& kernel) {
            bool answers = false;
            each_answer_of_name(store, kernel, [&](const Target& target, const Answer&) {
                answers |= filter.takes(target.identity);
            });
            return answers;
        });
    }
    const auto bundle = make_bundle(store, kernels, filter.model);
    call.reply.result({{"text", bundle.text}, {"answers", bundle.answers}});
}

void import_method(const Call& call) {
    auto& upload = call.peer->upload;
    if (!upload) throw InputError("`upload` the file first, with no chunk marked \"last\"");
    try {
        const auto result = import_file(call.service, upload->path(),
                                        call.params.text("name").value_or("the upload"));
        upload.reset();
        call.reply.result(result);
    } catch (...) {
        upload.reset();
        throw;
    }
}

}  // namespace ktune::service
