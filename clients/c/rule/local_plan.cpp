#include "clients/c/rule/local_plan.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "service/protocol/location.hpp"
#include "tuner/cuda/compiler.hpp"
#include "tuner/cuda/devices.hpp"
#include "tuner/spec/explain/sized_plan.hpp"

namespace ktune {
namespace {

/// The caller describes an OpenCL device, since its OpenCL may be a private copy.
Device device_asked(const service::RequestFields& params) {
    if (const auto card = params.whole("cuda_device", 0, INT32_MAX)) {
        return describe_cuda_device(static_cast<int>(*card));
    }
    const auto* given = params.object("device");
    if (given == nullptr) service::RequestFields::refuse("device", "a device with its limits");
    auto described = *given;
    described["make"] = make_of(given->get<DeviceIdentity>());
    return described.get<Device>();
}

}  // namespace

Json local_plan(const Spec& spec, const service::RequestFields& params) {
    const auto problem = canonical_problem(spec, params.values("problem"));
    const auto device = device_asked(params);
    const auto domain = make_domain(spec, problem, device);
    const auto config =
        params.find("config") == nullptr ? default_config(domain) : params.values("config");
    if (const auto reason = objection(domain, config)) {
        throw InputError(fmt::format("{} is not allowed: {}", to_text(config), *reason));
    }
    auto plan = sized_plan(spec, problem, device, config);
    if (params.flag("cubin")) {
        const CudaCompiler compiler(device, application_cache(user_home().cache));
        const auto built = built_programs(compiler, plan.get<Plan>());
        for (std::size_t i = 0; i < built.size(); ++i) plan["programs"][i].update(built[i]);
    }
    return {{"kernel", spec.name},       {"spec", spec.id},  {"problem", problem},
            {"device", device.identity}, {"config", config}, {"plan", std::move(plan)}};
}

}  // namespace ktune
