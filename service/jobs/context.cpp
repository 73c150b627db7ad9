#include "service/jobs/context.hpp"

#include <fmt/core.h>

#include "db/schema.hpp"

namespace ktune::service {

Context::Context(Home place, std::filesystem::path worker_program)
    : home(std::move(place)),
      worker_program_(std::move(worker_program)),
      settings_(std::make_shared<const Settings>(read_settings(home.settings))),
      log(home.log(), megabytes(settings()->max_log_mb)),
      store(home, log) {
    apply_limits();
}

WorkerSetup Context::worker_setup(std::size_t twin) const {
    WorkerSetup setup{.program = worker_program_, .cache = home.cache};
    setup.cache_bytes = megabytes(settings()->max_cache_mb);
    setup.builders = static_cast<int>(settings()->builders);
    setup.twin = twin;
    return setup;
}

void Context::reload_settings() {
    try {
        settings_ = std::make_shared<const Settings>(read_settings(home.settings));
        apply_limits();
        log.info("read the settings again");
    } catch (const std::exception& error) {
        log.warning(fmt::format("the settings stay as they were: {}", error.what()));
    }
}

void Context::apply_limits() {
    log.limit(megabytes(settings()->max_log_mb));
    store.with_database([&](Sqlite& database) {
        limit_database(database, megabytes(settings()->max_database_mb));
    });
}

}  // namespace ktune::service
