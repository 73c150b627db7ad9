#include "clients/cli/local/worker.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/programs.hpp"
#include "clients/cli/daemon/request.hpp"
#include "kernels/builtins.hpp"
#include "tuner/plan/device_list.hpp"
#include "tuner/plan/device_match.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {

Worker::Worker(double run_limit_s, bool shows_output)
    : process_(program_beside("ktune-worker"), user_home().cache, {.shows_output = shows_output}),
      run_limit_s_(run_limit_s) {}

Json Worker::call(const Json& request) {
    bool runs_kernel = false;
    const auto limit = [&](const std::string& stage) {
        runs_kernel = stage == "running" || stage == "warming";
        return stage_limit_s(stage, run_limit_s_, is_cpu_);
    };
    try {
        return process_.call(request, limit, {});
    } catch (const WorkerLost& lost) {
        if (lost.status != Status::timeout || !runs_kernel) throw;
        throw Error(fmt::format("the kernel had not ended after {:g} s", run_limit_s_));
    }
}

Device Worker::choose_device(const Arguments& arguments, Language language) {
    const DeviceList devices{.present = call({{"method", "devices"}})};
    auto index = devices.default_index(language);
    if (const auto asked = arguments.text("device")) {
        const auto row =
            match_device(*asked, devices.identities(), {}, false, devices.boards(), language).row;
        if (!row) devices.refuse(*asked, language);
        index = devices.checked_index(*row);
    }
    twin_ = devices.twin(index);
    return devices.present[index];
}

Device Worker::open(const Arguments& arguments, Language language) {
    auto device = choose_device(arguments, language);
    open(device);
    return device;
}

void Worker::open(const Device& device) {
    is_cpu_ = device.type == "cpu";
    call({{"method", "open"}, {"device", device}, {"twin", twin_}});
}

std::optional<Spec> local_spec(const std::string& kernel) {
    if (is_spec_path(kernel)) return load_spec(kernel);
    if (const auto* builtin = find_builtin(kernel)) return parse_spec(builtin->files);
    return std::nullopt;
}

Spec find_spec(const std::string& kernel) {
    if (auto spec = local_spec(kernel)) return *spec;
    const auto source = Daemon::start().call("source", {{"kernel", kernel}});
    return parse_spec({source.at("main"), source.at("files"), source.at("data")});
}

}  // namespace ktune::cli
