#include "service/methods/service.hpp"

#include "service/home/upload.hpp"
#include "service/methods/import_file.hpp"

namespace ktune::service {
namespace {

void leave_study(Study& study, Log& log) {
    try {
        study.leave();
    } catch (const std::exception& error) {
        log.warning(error.what());
    }
}

}  // namespace

Service::Service(Home place, std::filesystem::path worker_program)
    : Context(std::move(place), std::move(worker_program)),
      scanner(*this),
      scheduler(*this, scanner),
      studies(store.now_us() / 1000) {
    auto wanted = store.with_database(all_stored_inputs);
    wanted.merge(data_in_use());
    sweep_uploads(home.data(), wanted);
    try {
        crown_open_studies(store);
    } catch (const Error& error) {
        log.warning(error.what());
    }
    import_from_settings(*this);
}

Service::~Service() {
    for (const auto& study : studies.all()) leave_study(*study, log);
}

std::set<std::string> Service::data_in_use(const std::set<std::string>& without) const {
    // A client registers its data before it leaves, so in this order none is overlooked.
    auto hashes = fresh_uploads.hashes();
    for (const auto& job : scheduler.jobs()) {
        if (job->ended()) continue;
        for (const auto& input : job->order.inputs) hashes.insert(input.second);
    }
    const auto catalog = store.catalog();
    for (const auto& [id, version] : catalog->versions()) {
        if (without.contains(id)) continue;
        for (const auto& file : version->record().files.data) hashes.insert(file.second.hash);
    }
    return hashes;
}

void Service::leave_studies(const std::set<std::int64_t>& numbers) {
    for (const auto number : numbers) {
        if (const auto study = studies.find(number)) leave_study(*study, log);
    }
}

}  // namespace ktune::service
