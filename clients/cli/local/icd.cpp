#include "clients/cli/local/icd.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>

#include "clients/cli/terminal/text.hpp"

namespace ktune::cli {
namespace {

namespace fs = std::filesystem;

constexpr auto usual_vendors = "/etc/OpenCL/vendors";

struct KnownDriver {
    const char* name;
    const char* library;
};

constexpr std::array known_drivers{
    KnownDriver{"nvidia", "libnvidia-opencl.so.1"},
    KnownDriver{"amdocl64", "libamdocl64.so"},
    KnownDriver{"intel", "libigdrcl.so"},
    KnownDriver{"pocl", "libpocl.so.2"},
};

/// The library's handle, which is the same whatever path names it, or null. It is never closed,
/// since drivers do not expect that.
void* open_driver(const std::string& library) {
    return library.empty() ? nullptr : dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

std::set<fs::path> icd_files(const fs::path& vendors) {
    std::error_code unreadable;
    if (vendors.extension() == ".icd") return {vendors};
    std::set<fs::path> files;
    for (const auto& entry : fs::directory_iterator(vendors, unreadable)) {
        if (entry.path().extension() == ".icd") files.insert(entry.path());
    }
    return files;
}

Finding examine_icd_file(const fs::path& file, std::set<void*>& named) {
    std::string library;
    std::getline(std::ifstream(file), library);
    boost::trim(library);
    if (void* driver = open_driver(library)) {
        named.insert(driver);
        return {"ok", fmt::format("{} names {}", file.string(), library)};
    }
    return {"warning",
            library.empty()
                ? file.string() + " is empty or cannot be read"
                : fmt::format("{} names a driver that does not load: {}", file.string(), dlerror()),
            "install that driver again, or remove the file"};
}

std::optional<Finding> examine_device_node(const char* node, const char* group) {
    if (access(node, F_OK) != 0 || access(node, R_OK | W_OK) == 0) return std::nullopt;
    return Finding{"warning", fmt::format("you may not open {}, so its GPU is hidden", node),
                   fmt::format("sudo usermod -aG {} $USER, then log in again", group)};
}

}  // namespace

std::vector<Finding> examine_drivers() {
    const char* chosen = std::getenv("OCL_ICD_VENDORS");
    const bool replaced = chosen != nullptr && *chosen != '\0';
    const fs::path vendors = replaced ? chosen : usual_vendors;
    if (replaced && vendors.extension() != ".icd" && open_driver(vendors) != nullptr) {
        return {{"ok", "OCL_ICD_VENDORS names the driver " + vendors.string()}};
    }

    std::vector<Finding> findings;
    std::set<void*> named;
    for (const auto& file : icd_files(vendors)) findings.push_back(examine_icd_file(file, named));
    if (findings.empty()) {
        findings.push_back(
            {"warning", fmt::format("there is no ICD file in {}", vendors.string()),
             replaced ? fmt::format("unset OCL_ICD_VENDORS, which replaces {}", usual_vendors)
                      : "install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU"});
    }
    for (const auto& [name, library] : known_drivers) {
        void* driver = open_driver(library);
        if (driver == nullptr || named.contains(driver)) continue;
        const fs::path folder = vendors.extension() == ".icd" ? vendors.parent_path() : vendors;
        findings.push_back(
            {"warning",
             fmt::format("the driver {} is installed, but no ICD file names it", library),
             fmt::format("sudo mkdir -p {0} && echo {1} | sudo tee {0}/{2}.icd",
                         shell_word(folder.string()), library, name)});
    }
    for (const auto* node : {"/dev/kfd", "/dev/dri/renderD128"}) {
        if (auto finding = examine_device_node(node, "render")) findings.push_back(*finding);
    }
    if (access("/proc/driver/nvidia/version", F_OK) == 0 && access("/dev/nvidia-uvm", F_OK) != 0) {
        findings.push_back({"warning",
                            "NVIDIA's driver is loaded, but /dev/nvidia-uvm is missing, and a "
                            "daemon under systemd may not make it",
                            "run `nvidia-modprobe -c 0 -u`; with that program installed, "
                            "ktuned.service does so as it starts"});
    }
    return findings;
}

}  // namespace ktune::cli
