#include "tuner/cuda/nvrtc.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <sstream>
#include <system_error>

#include "tuner/trial/script/own_packages.hpp"

namespace ktune {
namespace {

namespace fs = std::filesystem;

constexpr std::array nvrtc_files{"libnvrtc.so.13", "libnvrtc.so.12"};

std::vector<fs::path> folders_in(const char* variable) {
    const char* value = std::getenv(variable);
    std::istringstream list(value == nullptr ? "" : value);
    std::vector<fs::path> folders;
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) folders.emplace_back(folder);
    }
    return folders;
}

/// The libraries below a folder, which may be their own, a toolkit, a Python environment or its
/// packages.
void add_libraries_under(const fs::path& root, std::vector<std::string>& libraries) {
    std::string escaped;
    for (const char c : root.string()) escaped += c == '/' ? "/" : std::string{'\\', c};
    for (const auto* file : nvrtc_files) {
        const auto pattern = fmt::format(
            "{}/{{,lib64/,lib/,{{,lib/python3*/*-packages/}}nvidia/{{cu13,cuda_nvrtc}}/lib/}}{}",
            escaped, file);
        glob_t found{};
        if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
            libraries.insert(libraries.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
        globfree(&found);
    }
}

std::vector<std::string> nvrtc_candidates() {
    std::vector<std::string> libraries;
    if (const auto chosen = folders_in("KTUNE_NVRTC"); !chosen.empty()) {
        std::error_code ignored;
        if (!is_directory(chosen[0], ignored)) return {chosen[0]};
        add_libraries_under(chosen[0], libraries);
        return libraries;
    }
    for (const auto* variable :
         {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"}) {
        for (const auto& root : folders_in(variable)) add_libraries_under(root, libraries);
    }
    libraries.insert(libraries.end(), nvrtc_files.begin(), nvrtc_files.end());
    for (const auto& programs : folders_in("PATH")) add_libraries_under(programs / "..", libraries);
    if (const auto packages = own_python_packages()) add_libraries_under(*packages, libraries);
    for (const auto& home : folders_in("HOME")) add_libraries_under(home / ".local", libraries);
    for (const auto* root : {"/usr/local/cuda", "/opt/cuda"}) add_libraries_under(root, libraries);
    return libraries;
}

/// A toolkit and the wheels of CUDA 13 have one folder of headers. Those of 12 each have their own.
std::vector<fs::path> headers_beside(const fs::path& folder) {
    std::vector<fs::path> includes;
    for (const auto* relative :
         {"../include", "../include/cccl", "../../cuda_runtime/include", "../../cuda_cccl/include",
          "../../cuda_nvcc/include", "../../include"}) {
        const auto include = (folder / relative).lexically_normal();
        const auto has = [&](const char* name) {
            std::error_code ignored;
            return exists(include / name, ignored);
        };
        if (has("cuda_fp16.h") || has("cuda/std") || has("crt/mma.h")) includes.push_back(include);
    }
    return includes;
}

Nvrtc describe_nvrtc(void* library) {
    Nvrtc nvrtc{library};
    nvrtc.version(&nvrtc.major, &nvrtc.minor);
    Dl_info loaded{};
    dladdr(reinterpret_cast<void*>(nvrtc.version.function), &loaded);
    nvrtc.path = fs::weakly_canonical(loaded.dli_fname);
    nvrtc.includes = headers_beside(nvrtc.path.parent_path());
    // NVRTC asks for this by its bare name, which the loader does not find in a wheel.
    const auto builtins = fmt::format("libnvrtc-builtins.so.{}.{}", nvrtc.major, nvrtc.minor);
    dlopen((nvrtc.path.parent_path() / builtins).c_str(), RTLD_NOW);
    return nvrtc;
}

}  // namespace

std::string Nvrtc::title() const {
    return fmt::format("NVRTC {}.{}", major, minor);
}

bool Nvrtc::builds_for(int arch) const {
    int count = 0;
    arch_count(&count);
    std::vector<int> known(count);
    archs(known.data());
    return std::ranges::count(known, arch) != 0;
}

Nvrtc find_nvrtc(const std::function<std::string(const Nvrtc&)>& objection) {
    std::string refused;
    std::set<void*> seen;
    for (const auto& candidate : nvrtc_candidates()) {
        try {
            void* library = dlopen(candidate.c_str(), RTLD_NOW);
            if (library == nullptr && candidate.find('/') != std::string::npos)
                throw Error(dlerror());
            if (library == nullptr || !seen.insert(library).second) continue;
            auto nvrtc = describe_nvrtc(library);
            const auto reason = nvrtc.major < 12 ? "is older than 12" : objection(nvrtc);
            if (reason.empty()) return nvrtc;
            throw Error(nvrtc.title() + ' ' + reason);
        } catch (const Error& error) {
            refused += fmt::format("; {}: {}", candidate, error.what());
        }
    }
    const auto chosen = folders_in("KTUNE_NVRTC");
    throw Error(fmt::format("no NVRTC 12 or 13 {}{}{}", refused.empty() ? "was found" : "is of use",
                            chosen.empty() ? "" : " at KTUNE_NVRTC=" + chosen[0].string(), refused),
                "no_devices");
}

}  // namespace ktune
