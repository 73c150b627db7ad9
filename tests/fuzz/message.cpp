#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "service/server/request.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace ktune::service {
namespace {

/// It lists one device and then ends, so no kernel that the fuzzer has made up is ever run.
constexpr const char* listing_worker = R"(#!/bin/sh
read -r request
echo '{"result": [{"platform": "p", "vendor": "v", "name": "n", "compute_units": 2, "driver": "1",
"type": "gpu", "make": "amd", "max_work_group_size": 256, "max_work_item_sizes": [256, 256, 256],
"local_mem_size": 65536, "global_mem_size": 1073741824, "max_alloc_size": 1073741824, "fp64": true,
"extensions": []}]}' | tr -d '\n'
echo
)";

struct FuzzPeer : Peer {
    FuzzPeer() : Peer(true) {}

    void send_reply(std::string line) override { send_notification(std::move(line)); }
    void send_notification(std::string line) override {
        fuzz_require(line.find('\n') == line.size() - 1 && Json::accept(line));
    }
};

struct FuzzDaemon {
    FuzzDaemon() {
        create_directories(folder);
        std::ofstream(folder / "worker") << listing_worker;
        permissions(folder / "worker", std::filesystem::perms::owner_all);
        std::ofstream(home_in(folder).settings) << "tune_on_miss = false\n";
        service.emplace(home_in(folder), folder / "worker");
    }
    ~FuzzDaemon() {
        service.reset();
        remove_all(folder);
    }

    std::filesystem::path folder =
        std::filesystem::temp_directory_path() / ("ktune-fuzz-" + std::to_string(getpid()));
    std::optional<Service> service;
};

}  // namespace
}  // namespace ktune::service

/// An input is what one client sends.
int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static ktune::service::FuzzDaemon daemon;
    const auto peer = std::make_shared<ktune::service::FuzzPeer>();
    std::istringstream lines({data, size});
    for (std::string line; std::getline(lines, line);) {
        std::ignore =
            ktune::service::Request(line, peer).run(*daemon.service, peer, [] { return true; });
    }
    daemon.service->leave_studies(peer->studies);
    return 0;
}
