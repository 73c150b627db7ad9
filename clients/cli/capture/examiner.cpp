#include "clients/cli/capture/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/capture/preprocessor.hpp"
#include "tuner/capture/probe.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/space/domain.hpp"

namespace ktune::cli {

void Examiner::open(const Json& identity) {
    const auto wanted = identity.get<DeviceIdentity>();
    if (worker_ && device_.identity == wanted) return;
    device_ = {};
    worker_.emplace();
    const auto devices = worker_->call({{"method", "devices"}}).get<std::vector<Device>>();
    const auto found = std::ranges::find(devices, wanted, &Device::identity);
    if (found == devices.end()) {
        throw Error(fmt::format("its device, {}, is not among `ktune devices`", wanted.name));
    }
    worker_->open(*found);
    device_ = *found;
}

Json Examiner::call(const Json& identity, const Json& request) {
    open(identity);
    try {
        auto reply = worker_->call(request);
        if (reply.value("status", "ok") != "ok") throw Error(reply.at("evidence"));
        return reply;
    } catch (const Error&) {
        worker_.reset();
        throw;
    }
}

const std::string& Examiner::preprocessed(const capture::Captured& captured) {
    const auto& device = captured.record.device;
    const auto key = captured.record.program + device.dump();
    if (code_.contains(key)) return code_.at(key);
    const auto options = capture::compiler_options(captured.program.options);
    const auto probe = [&](const std::set<std::string>& names, capture::DeviceMacros& known) {
        const auto reply = call(device, {{"method", "run"},
                                         {"files", capture::probe_spec(names, options)},
                                         {"problem", Json::object()},
                                         {"config", Json::object()},
                                         {"out", scratch_.string()}});
        capture::read_probe(reply.at("files").front().get<std::string>(), names, known);
    };
    auto code = capture::preprocess(captured.program, macros_[{device.dump(), options}], probe);
    return code_[key] = std::move(code);
}

void Examiner::replay(const capture::Captured& captured, const std::filesystem::path& spec) {
    const auto& device = captured.record.device;
    const auto loaded = load_spec(spec);
    open(device);
    const auto config = default_config(make_domain(loaded, {}, device_));
    call(device, {{"method", "prepare"}, {"files", loaded.files}, {"problem", Json::object()}});
    call(device, {{"method", "check"}, {"config", config}});
}

}  // namespace ktune::cli
