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
    const auto catalog = store.catalog();
    for (const auto& version : catalog->versions()) {
        for (const auto& file : version.second->record().files.data)
            wanted.insert(file.second.hash);
    }
    for (const auto& job : scheduler.jobs()) {
        for (const auto& input : job->order.inputs) wanted.insert(input.second);
    }
    sweep_uploads(home.data(), wanted);
    import_from_settings(*this);
}

Service::~Service() {
    for (const auto& study : studies.all()) leave_study(*study, log);
}

void Service::leave_studies(const std::set<std::int64_t>& numbers) {
    for (const auto number : numbers) {
        if (const auto study = studies.find(number)) leave_study(*study, log);
    }
}

}  // namespace ktune::service
