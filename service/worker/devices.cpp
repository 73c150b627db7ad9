#include "service/worker/devices.hpp"

#include <nlohmann/json.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "service/worker/load.hpp"
#include "tuner/cuda/backend.hpp"
#include "tuner/cuda/devices.hpp"
#include "tuner/opencl/backend.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/opencl/inspect.hpp"

namespace ktune::worker {
namespace {

bool asks_for_cuda(const Json& request) {
    return language_of(request.at("device").get<DeviceIdentity>()) == Language::cuda;
}

/// `find` is find_device or find_cuda_device.
template <class Find>
auto device_asked(const Json& request, Find find) {
    return find(request.at("device").get<DeviceIdentity>(), request.value("twin", std::size_t{0}));
}

}  // namespace

Json list_devices(const Json& request) {
    auto devices = Json::array();
    for (auto* id : all_devices()) devices.push_back(describe_device(id));
    if (request.value("opencl_only", false)) return devices;
    for (const auto& device : survey_cuda().devices) devices.push_back(device);
    return devices;
}

Json examine_cuda() {
    auto findings = Json::array();
    for (const auto& [level, text, fix] : survey_cuda().findings)
        findings.push_back({{"level", level}, {"text", text}, {"fix", fix}});
    return findings;
}

Json load_of(const Json& request) {
    const auto device = asks_for_cuda(request)
                            ? describe_cuda_device(device_asked(request, find_cuda_device))
                            : describe_device(device_asked(request, find_device));
    if (!device.make.starts_with("nvidia") || device.pci_address.empty()) return {};
    const auto load = nvidia_load(device.pci_address);
    return load ? Json(*load) : Json();
}

Json inspect(const Json& request) try {
    const std::string source = request.at("source");
    const std::vector<std::string> numbers = request.at("numbers");
    if (!asks_for_cuda(request))
        return inspect_source(device_asked(request, find_device), source, numbers);
    return {
        {"numbers", CudaCompiler(request["device"].get<Device>(), {}).evaluate(source, numbers)}};
} catch (const BuildError& error) {
    return {{"log", error.what()}};
}

Json compile_plan(const Json& request, const std::filesystem::path& cache) {
    const CudaCompiler compiler(request.at("device").get<Device>(), {cache / "programs"});
    return built_programs(compiler, request.at("plan").get<Plan>());
}

OpenDevice open_device(const Json& request, const std::filesystem::path& cache) {
    ProgramCache programs{cache / "programs"};
    if (asks_for_cuda(request) && request.value("builder", false)) {
        return {
            .build_ahead = [compiler = CudaCompiler(request["device"].get<Device>(), programs)](
                               const Program& program) { std::ignore = compiler.build(program); }};
    }
    if (asks_for_cuda(request))
        return {std::make_unique<CudaBackend>(device_asked(request, find_cuda_device), programs)};
    auto* id = device_asked(request, find_device);
    auto device = describe_device(id);
    // PoCL takes longer to hand out a binary than to build it, and its own cache is in our folder.
    if (device.identity.platform == "Portable Computing Language") programs.folder.clear();
    auto backend = std::make_unique<OpenClBackend>(id, std::move(device), programs);
    auto* opened = backend.get();
    return {std::move(backend), [opened](const Program& program) { opened->build_ahead(program); }};
}

}  // namespace ktune::worker
