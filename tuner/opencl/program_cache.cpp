#include "tuner/opencl/program_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "tuner/base/hash.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {
namespace {

std::string cache_key(cl_device_id device, const Program& program) {
    const auto identity = describe_device(device).identity;
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", identity.platform, identity.vendor, identity.name,
                       identity.driver, content_hash(program.options), program.source);
}

Handle<cl_program> load_binary(cl_context context, cl_device_id device, const Program& program,
                               const std::string& binary) {
    if (binary.empty()) return {};
    const auto size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    Handle<cl_program> built(
        clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
    if (!built || clBuildProgram(built.get(), 1, &device, program.options.c_str(), nullptr,
                                 nullptr) != CL_SUCCESS) {
        return {};
    }
    return built;
}

/// Empty if the driver gives none. A program has a slot for each device of its context.
std::string binary_of(cl_program program) {
    cl_uint count = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, nullptr);
    std::vector<std::size_t> sizes(count);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof(std::size_t), sizes.data(),
                     nullptr);
    const auto built = std::max_element(sizes.begin(), sizes.end());
    if (built == sizes.end() || *built == 0) return {};
    std::string binary(*built, '\0');
    std::vector<char*> slots(count);
    slots[built - sizes.begin()] = binary.data();
    const auto code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(char*),
                                       slots.data(), nullptr);
    return code == CL_SUCCESS ? binary : std::string();
}

std::string build_log(cl_program program, cl_device_id device) {
    std::size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    log.erase(log.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return log;
}

/// What the device lacks that the source uses, where a failed build's log points to such a thing.
std::string lacked_feature(const Device& device, const std::string& log) {
    const auto has = [&](std::string_view part) {
        return std::ranges::any_of(device.extensions, [&](const std::string& extension) {
            return extension.find(part) != std::string::npos;
        });
    };
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        const auto says = [&](std::string_view word) {
            return line.find(word) != std::string::npos;
        };
        if (!says("rror") && !says("symbol")) continue;
        if (!has("cl_khr_fp16") && (says("cl_khr_fp16") || says("'half") || says(" half'")))
            return "arithmetic in half precision (cl_khr_fp16)";
        if (!has("_subgroups") && says("sub_group")) return "sub-groups (cl_khr_subgroups)";
        if (device.max_image_sides[0] == 0 && (says("_image") || says("d_t'"))) return "images";
    }
    return {};
}

[[noreturn]] void fail_build(cl_device_id id, const std::string& log) {
    const auto device = describe_device(id);
    const auto lacked = lacked_feature(device, log);
    if (lacked.empty()) throw BuildError(log);
    throw BuildError(fmt::format("{} has no {}, which the source uses; use another device\n{}",
                                 device.identity.name, lacked, log));
}

Handle<cl_program> compile_source(cl_context context, cl_device_id device, const Program& program) {
    const auto* text = program.source.c_str();
    auto built =
        create_handle("creating a program", clCreateProgramWithSource, context, 1, &text, nullptr);
    // The Launcher asks which arguments are images or samplers, since a macro may hide that.
    const bool is_opaque = program.source.find("image") != std::string::npos ||
                           program.source.find("sampler_t") != std::string::npos;
    const auto options = (is_opaque ? "-cl-kernel-arg-info " : "") + program.options;
    const auto code = clBuildProgram(built.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (code == CL_INVALID_BUILD_OPTIONS) {
        throw BuildError(fmt::format("the compiler refuses the options `{}`\n{}", program.options,
                                     build_log(built.get(), device)));
    }
    if (code != CL_SUCCESS) {
        if (const auto log = build_log(built.get(), device); !log.empty()) fail_build(device, log);
        fail_driver(code, "building a program");
    }
    return built;
}

}  // namespace

Handle<cl_program> build_program(cl_context context, cl_device_id device, const Program& program,
                                 const ProgramCache& cache) {
    if (cache.folder.empty()) return compile_source(context, device, program);
    const auto key = cache_key(device, program);
    if (auto loaded = load_binary(context, device, program, cache.load(key))) return loaded;
    auto built = compile_source(context, device, program);
    cache.store(key, binary_of(built.get()));
    return built;
}

}  // namespace ktune
