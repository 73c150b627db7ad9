#pragma once

#include <filesystem>
#include <functional>

#include "service/protocol/location.hpp"

namespace ktune::service {

struct ServerOptions {
    Home home;
    bool system = false;
    std::filesystem::path worker_program;
};

/// Serves the home until `stop`, SIGTERM or SIGINT. `ready` is called once requests are taken.
void serve(const ServerOptions& options, const std::function<void()>& ready);

}  // namespace ktune::service
