#include "service/methods/stored_answers.hpp"

#include <algorithm>
#include <tuple>

namespace ktune::service {

std::vector<StoredAnswer> stored_answers(Store& store, const RequestFields& params) {
    const auto catalog = store.catalog();
    const auto devices = store.devices();
    const bool one_kernel = params.find("kernel") != nullptr || params.find("spec") != nullptr;
    const auto only = one_kernel ? read_kernel(store, params) : nullptr;
    std::optional<DeviceIdentity> model;
    if (params.find("device") != nullptr) model = read_device(store, params, only).identity;

    std::vector<StoredAnswer> found;
    const auto consider = [&](StoredProblem&& stored) {
        const auto kernel = only ? only : catalog->find_name(stored.kernel);
        if (!kernel || kernel->record().hash != stored.hash) return;
        if (!stored.winner && !stored.pin) return;
        if (model && !same_model(*model, stored.device)) return;
        const auto index = devices->index_of_model(stored.device);
        const auto& identity = index ? devices->present[*index].identity : stored.device;
        Target target{kernel, devices, identity, index, stored_values(stored.problem)};
        const bool stale = !stored.pin && identity.driver != stored.device.driver;
        found.push_back({std::move(stored), std::move(target), stale});
    };
    store.with_database([&](Sqlite& database) {
        each_stored_problem(database, {.kernel = only ? std::optional(only->name()) : std::nullopt},
                            consider);
    });

    const auto subject = [](const StoredAnswer& answer) {
        return std::tie(answer.stored.kernel, answer.target.identity, answer.target.problem);
    };
    const auto preference = [](const StoredAnswer& answer) {
        const auto& winner = answer.stored.winner;
        return std::tuple(!answer.stored.pin, answer.stale, winner ? -winner->date_us : 0);
    };
    std::ranges::sort(found, [&](const auto& a, const auto& b) {
        return subject(a) == subject(b) ? preference(a) < preference(b) : subject(a) < subject(b);
    });
    found.erase(std::unique(found.begin(), found.end(),
                            [&](const auto& a, const auto& b) { return subject(a) == subject(b); }),
                found.end());
    return found;
}

}  // namespace ktune::service
