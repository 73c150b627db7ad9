// From a launch to the name of its Spec and its row of the tally.

#include <sys/file.h>

#include <algorithm>

#include "clients/layer/kernels.hpp"

namespace ktune::layer {
namespace {

/// A program whose sizes never repeat must not fill the memory.
constexpr std::size_t most_sites_of_function = 4096;

/// A device's macros decide what a source means, and so whether its kernel uses groups. They follow
/// the model, and the versions and extensions that its driver offers.
std::string macros_key(cl_device_id device) {
    const auto text = [&](cl_device_info name) {
        return text_info(next().clGetDeviceInfo, device, name);
    };
    // Some drivers go on with the number of their own release.
    const auto version = [&](cl_device_info name) {
        const auto whole = text(name);
        return whole.substr(0, whole.find(' ', whole.find('.')));
    };
    return text(CL_DEVICE_VENDOR) + '\n' + text(CL_DEVICE_NAME) + '\n' +
           version(CL_DEVICE_VERSION) + '\n' + version(CL_DEVICE_OPENCL_C_VERSION) + '\n' +
           text(CL_DEVICE_EXTENSIONS);
}

/// A Spec's name may have 100 characters.
std::string spec_name(const Site& site) {
    const auto global = capture::extent_text(site.global);
    const auto hash = hash_text(site.source->key + '\n' + site.kernel + '\n' + global + '\n' +
                                capture::extent_text(site.local) + '\n' + macros_key(site.device));
    auto kernel = site.kernel.substr(0, 56);
    std::ranges::replace_if(
        kernel, [](unsigned char letter) { return letter > 'z' || letter < '0'; }, '_');
    return kernel + '-' + global.substr(0, 28) + '-' + hash.substr(0, 12);
}

capture::TallyRow* find_or_add_row(capture::Tally& counts, const Site& site) {
    for (std::size_t index = 0; index < counts.row_count; ++index) {
        if (counts.rows.at(index).spec.text() == site.spec) return &counts.rows.at(index);
    }
    if (counts.row_count == capture::Tally::most_rows) return nullptr;
    auto& row = counts.rows.at(counts.row_count);
    row.spec.set(site.spec);
    row.kernel.set(site.kernel);
    row.global = site.global;
    row.local = site.local;
    ++counts.row_count;
    return &row;
}

capture::TallyRow* row_of(const Site& site) {
    if (tally() == nullptr || !settings().counts) return nullptr;
    const Descriptor file(open(settings().tally.c_str(), O_RDONLY | O_CLOEXEC));
    if (TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) != 0) return nullptr;
    auto* const row = find_or_add_row(*tally(), site);
    // Closing would not unlock it if another thread had forked meanwhile.
    flock(file.get(), LOCK_UN);
    return row;
}

std::optional<capture::Extent> extent_of(const std::size_t* sides, cl_uint dimensions) {
    capture::Extent extent{};
    if (sides == nullptr) return extent;
    if (std::count(sides, sides + dimensions, 0U) != 0) return std::nullopt;
    std::copy_n(sides, dimensions, extent.begin());
    return extent;
}

}  // namespace

SitePointer find_site(const Launch& launch, void (*complete)(Site&)) noexcept try {
    if (launch.dimensions < 1 || launch.dimensions > 3 || launch.global == nullptr) return nullptr;
    const auto global = extent_of(launch.global, launch.dimensions);
    const auto local = extent_of(launch.local, launch.dimensions);
    auto* const device =
        info<cl_device_id>(next().clGetCommandQueueInfo, launch.queue, CL_QUEUE_DEVICE);
    if (!global || !local || device == nullptr) return nullptr;
    const std::tuple key(device, *global, *local);

    auto& registry = lasting<Registry>();
    std::unique_lock held(registry.mutex);
    const auto kernel = registry.kernels.find(launch.kernel);
    if (kernel == registry.kernels.end()) return nullptr;
    const auto& sites = kernel->second.function->sites;
    if (const auto known = sites.find(key); known != sites.end()) return known->second;

    const auto function = kernel->second.function;
    const auto& builds = function->builds;
    Site site{.kernel = function->name,
              .source = builds.at(builds.contains(device) ? device : nullptr),
              .device = device,
              .global = *global,
              .local = *local};
    held.unlock();
    site.spec = spec_name(site);
    site.row = row_of(site);
    if (complete != nullptr) complete(site);
    held.lock();
    if (function->sites.size() == most_sites_of_function) function->sites.clear();
    return function->sites[key] = std::make_shared<Site>(std::move(site));
} catch (const std::exception&) {
    return nullptr;
}

void count_launch(const Site& site) {
    if (site.row != nullptr) {
        ++site.row->launches;
    } else if (settings().counts && tally() != nullptr) {
        ++tally()->launches_past_rows;
    }
}

nlohmann::json identity_of(cl_device_id device) {
    const auto of_device = next().clGetDeviceInfo;
    auto* const platform = info<cl_platform_id>(of_device, device, CL_DEVICE_PLATFORM);
    return {{"platform", text_info(next().clGetPlatformInfo, platform, CL_PLATFORM_NAME)},
            {"vendor", text_info(of_device, device, CL_DEVICE_VENDOR)},
            {"name", text_info(of_device, device, CL_DEVICE_NAME)},
            {"compute_units", info<cl_uint>(of_device, device, CL_DEVICE_MAX_COMPUTE_UNITS)},
            {"driver", text_info(of_device, device, CL_DRIVER_VERSION)}};
}

}  // namespace ktune::layer
