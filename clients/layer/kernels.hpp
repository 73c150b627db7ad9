#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "clients/layer/layer.hpp"
#include "clients/layer/sources.hpp"

/// The program's programs and kernels, which the layer follows from their making to their release.
namespace ktune::layer {

/// The launches that one Spec stands for. It never changes once it is made.
struct Site {
    std::string spec;  ///< `KERNEL-GLOBAL-HASH`, the Spec's name.
    std::string kernel;
    SourcePointer source;
    cl_device_id device = nullptr;
    capture::Extent global{};
    capture::Extent local{};
    capture::TallyRow* row = nullptr;      ///< Null unless it is counted.
    std::optional<capture::Extent> tuned;  ///< What `exec` puts in the place of `local`.
};

using SitePointer = std::shared_ptr<const Site>;

/// A kernel by its name. Some libraries make a `cl_kernel` for each launch, and all share this.
struct Function {
    std::string name;
    std::map<cl_device_id, SourcePointer> builds;  ///< Null stands for any other device.
    std::map<std::tuple<cl_device_id, capture::Extent, capture::Extent>, SitePointer> sites;
};

/// What `clSetKernelArg` was given, since nothing reads an argument back.
struct SetArgument {
    std::size_t size_bytes = 0;
    std::optional<std::vector<std::uint8_t>> value;
    bool is_svm = false;
};

struct KernelState {
    std::shared_ptr<Function> function;
    std::map<cl_uint, SetArgument> arguments;  ///< Kept only while capturing.
    bool reaches_svm = false;                  ///< Through `clSetKernelExecInfo`.
    std::size_t references = 1;
};

struct ProgramState {
    std::optional<std::string> text;  ///< If it was made from source.
    std::map<cl_device_id, SourcePointer> builds;
    std::map<std::string, std::shared_ptr<Function>> functions;
    std::size_t references = 1;
};

/// The mutex guards all of it, the Functions too, and is never held during a call to the driver.
struct Registry {
    std::mutex mutex;
    std::unordered_map<cl_program, ProgramState> programs;
    std::unordered_map<cl_kernel, KernelState> kernels;
};

/// The Site of a launch, or null if the launch is malformed or its kernel unknown. `complete`, if
/// given, is called on a Site that is new.
[[nodiscard]] SitePointer find_site(const Launch& launch, void (*complete)(Site&)) noexcept;

/// Counts a launch that the driver took.
void count_launch(const Site& site);

/// The device as a look-up names it.
[[nodiscard]] nlohmann::json identity_of(cl_device_id device);

}  // namespace ktune::layer
