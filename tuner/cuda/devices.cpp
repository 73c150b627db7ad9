#include "tuner/cuda/devices.hpp"

#include <fmt/core.h>

#include <array>

#include "tuner/cuda/driver.hpp"

namespace ktune {
namespace {

/// Of CUdevice_attribute.
enum CardFact {
    threads_per_block = 1,
    block_width = 2,
    block_height = 3,
    block_depth = 4,
    multiprocessors = 16,
    pci_bus = 33,
    pci_device = 34,
    l2_bytes = 38,
    pci_domain = 50,
    capability_major = 75,
    capability_minor = 76,
    shared_bytes_on_request = 97,
};

int card_fact(int device, CardFact fact) {
    int value = 0;
    require_cuda(cuda_driver().device_attribute(&value, fact, device), "describing the device");
    return value;
}

std::vector<int> all_cards() {
    int count = 0;
    require_cuda(cuda_driver().device_count(&count), "listing the CUDA devices");
    std::vector<int> cards(count);
    for (int place = 0; place < count; ++place)
        require_cuda(cuda_driver().device_at(&cards[place], place), "listing the CUDA devices");
    return cards;
}

/// 13000 for CUDA 13.0.
int driver_version() {
    int version = 0;
    require_cuda(cuda_driver().version(&version), "asking for the driver's version");
    return version;
}

int arch_of(int device) {
    return 10 * card_fact(device, capability_major) + card_fact(device, capability_minor);
}

std::string arch_objection(const Nvrtc& nvrtc, int arch) {
    return nvrtc.builds_for(arch) ? "" : fmt::format("does not build for sm_{}", arch);
}

/// NVRTC 13 starts at sm_75, and its CUBINs need a driver for CUDA 13.
std::string wheels_for(int device) {
    return driver_version() >= 13000 && arch_of(device) >= 75
               ? "nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl"
               : "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 nvidia-cuda-nvcc-cu12 "
                 "nvidia-cuda-cccl-cu12";
}

void survey_card(int card, CudaSurvey& survey) {
    const auto fix = fmt::format(
        "install the CUDA toolkit, or `pip install {}`; KTUNE_NVRTC may name the library or its "
        "folder; then `ktune stop`",
        wheels_for(card));
    CudaFinding finding;
    try {
        const auto nvrtc = nvrtc_of(survey.devices.emplace_back(describe_cuda_device(card)));
        finding = {"ok", fmt::format("{} is {}", nvrtc.title(), nvrtc.path.string())};
        if (nvrtc.includes.empty()) {
            finding = {"warning",
                       finding.text +
                           ", but cuda_fp16.h and the toolkit's other headers are not beside it",
                       fix};
        }
    } catch (const Error& error) {
        finding = {"warning", fmt::format("CUDA Specs cannot be tuned: {}", error.what()), fix};
    }
    if (survey.findings.empty() || survey.findings.back().text != finding.text)
        survey.findings.push_back(finding);
}

}  // namespace

CudaSurvey survey_cuda() {
    CudaSurvey survey;
    try {
        for (const int card : all_cards()) survey_card(card, survey);
    } catch (const Error& error) {
        survey.findings.push_back(
            {"note", fmt::format("CUDA Specs cannot be tuned, as {}; they need an NVIDIA card, "
                                 "driver 525 or later, and NVRTC",
                                 error.what())});
    }
    return survey;
}

Device describe_cuda_device(int device) {
    const int version = driver_version();
    const int arch = arch_of(device);
    const auto nvrtc = find_nvrtc([&](const Nvrtc& found) {
        return found.major <= version / 1000
                   ? arch_objection(found, arch)
                   : fmt::format("needs a newer driver than this one, for CUDA {}", version / 1000);
    });
    std::array<char, 256> name{};
    std::size_t memory_bytes = 0;
    require_cuda(cuda_driver().device_name(name.data(), name.size() - 1, device),
                 "describing the device");
    require_cuda(cuda_driver().device_memory(&memory_bytes, device), "describing the device");
    const auto fact = [&](CardFact which) { return card_fact(device, which); };
    return {.identity = {.platform = "CUDA",
                         .vendor = "NVIDIA",
                         .name = name.data(),
                         .compute_units = fact(multiprocessors),
                         .driver = fmt::format("CUDA {}.{}, {}", version / 1000,
                                               version % 1000 / 10, nvrtc.title())},
            .type = "gpu",
            .make = "nvidia",
            .max_work_group_size = fact(threads_per_block),
            .max_work_item_sizes = {fact(block_width), fact(block_height), fact(block_depth)},
            .local_mem_size = fact(shared_bytes_on_request),
            .global_mem_size = static_cast<std::int64_t>(memory_bytes),
            .max_alloc_size = static_cast<std::int64_t>(memory_bytes),
            .fp64 = true,
            .extensions = {fmt::format("sm_{}", arch)},
            .max_image_sides = {0, 0},
            .pci_address = fmt::format("{:08x}:{:02x}:{:02x}.0", fact(pci_domain), fact(pci_bus),
                                       fact(pci_device))};
}

Nvrtc nvrtc_of(const Device& device) {
    const int arch = std::stoi(device.extensions.at(0).substr(3));
    return find_nvrtc([&](const Nvrtc& found) {
        return device.identity.driver.ends_with(found.title())
                   ? arch_objection(found, arch)
                   : "is not that of " + device.identity.driver;
    });
}

int find_cuda_device(const DeviceIdentity& identity, std::size_t twin) {
    for (const int card : all_cards()) {
        // Another card may be one for which there is no NVRTC.
        if (card_fact(card, multiprocessors) != identity.compute_units) continue;
        if (describe_cuda_device(card).identity == identity && twin-- == 0) return card;
    }
    throw Error(
        fmt::format("CUDA does not offer \"{}\" with {}; `ktune devices` lists what there is",
                    identity.name, identity.driver),
        "no_devices");
}

int cuda_cache_bytes(int device) {
    return card_fact(device, l2_bytes);
}

}  // namespace ktune
