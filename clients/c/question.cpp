#include "clients/c/question.hpp"

#include <dlfcn.h>
#include <array>

#include <memory>
#include <nlohmann/json.hpp>

#include "tuner/base/word.hpp"

namespace ktune {
namespace {

constexpr std::string_view white_space = " \t\n\v\f\r";

/// clGetDeviceInfo and clGetPlatformInfo, with the constants of CL/cl.h that they take here.
using GetInfo = std::int32_t (*)(void* object, std::uint32_t name, std::size_t size, void* value,
                                 std::size_t* needed);
constexpr std::uint32_t platform_name = 0x0902;
constexpr std::uint32_t device_max_compute_units = 0x1002;
constexpr std::uint32_t device_name = 0x102B;
constexpr std::uint32_t device_vendor = 0x102C;
constexpr std::uint32_t driver_version = 0x102D;
constexpr std::uint32_t device_platform = 0x1031;

GetInfo find_opencl_function(const char* name) {
    void* function = dlsym(RTLD_DEFAULT, name);
    if (function == nullptr) {
        // A plug-in's or a Python module's OpenCL is loaded, but not among the global symbols.
        if (void* library = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
            function = dlsym(library, name);
            dlclose(library);
        }
    }
    if (function == nullptr) {
        throw std::invalid_argument("a cl_device_id was given, but this process has no OpenCL");
    }
    return reinterpret_cast<GetInfo>(function);
}

void require_info(std::int32_t status) {
    if (status == 0) return;
    throw std::invalid_argument("cannot read the cl_device_id: OpenCL error " +
                                std::to_string(status));
}

template <class Info>
Info plain_info(GetInfo get, void* object, std::uint32_t name) {
    Info info{};
    require_info(get(object, name, sizeof info, &info, nullptr));
    return info;
}

std::string text_info(GetInfo get, void* object, std::uint32_t name) {
    std::size_t size = 0;
    require_info(get(object, name, 0, nullptr, &size));
    std::string text(size + 1, '\0');
    require_info(get(object, name, size, text.data(), nullptr));
    text.resize(text.find('\0'));
    text.erase(text.find_last_not_of(white_space) + 1);
    return text.erase(0, text.find_first_not_of(white_space));
}

}  // namespace

Json word_json(std::string_view word) {
    const auto read = read_word(word);
    return read ? std::visit([](const auto& held) { return Json(held); }, *read) : Json(word);
}

Json read_problem(std::string_view words) {
    auto problem = Json::object();
    for (auto start = words.find_first_not_of(white_space); start != std::string_view::npos;
         start = words.find_first_not_of(white_space, start)) {
        const auto word = words.substr(start, words.find_first_of(white_space, start) - start);
        start += word.size();
        const auto equals = word.find('=');
        if (equals == 0 || equals >= word.size() - 1) {
            throw std::invalid_argument("\"" + std::string(word) +
                                        "\" in the Problem is not NAME=VALUE");
        }
        const std::string name(word.substr(0, equals));
        if (problem.contains(name)) {
            throw std::invalid_argument("the Problem gives \"" + name + "\" twice");
        }
        const auto value = word.substr(equals + 1);
        problem[name] = name == "data" ? Json(value) : word_json(value);
    }
    return problem;
}

Json read_params(const char* text, _cl_device_id* device) {
    auto params = Json::parse(text == nullptr ? "" : text, nullptr, false);
    if (!params.is_object()) throw std::invalid_argument("the params are not a JSON object");
    if (device != nullptr) params["device"] = read_identity(device);
    return params;
}

Json read_identity(_cl_device_id* device) {
    if (device == nullptr) throw std::invalid_argument("the cl_device_id is null");
    const auto of_device = find_opencl_function("clGetDeviceInfo");
    const auto of_platform = find_opencl_function("clGetPlatformInfo");
    auto* const platform = plain_info<void*>(of_device, device, device_platform);
    Json identity;
    identity["platform"] = text_info(of_platform, platform, platform_name);
    identity["vendor"] = text_info(of_device, device, device_vendor);
    identity["name"] = text_info(of_device, device, device_name);
    identity["compute_units"] =
        plain_info<std::uint32_t>(of_device, device, device_max_compute_units);
    identity["driver"] = text_info(of_device, device, driver_version);
    return identity;
}

Json read_cuda_identity(int device) {
    constexpr int multiprocessor_count = 16;
    const std::unique_ptr<void, int (*)(void*)> driver(
        dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), dlclose);
    if (!driver)
        throw std::invalid_argument("a CUDA device was given, but this process has not used CUDA");
    const auto call = [&](const char* name, auto... arguments) {
        void* function = dlsym(driver.get(), name);
        return function == nullptr
                   ? -1
                   : reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...);
    };
    if (device < 0 && call("cuCtxGetDevice", &device) != 0) device = 0;
    std::array<char, 256> name{};
    int units = 0;
    int code = call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    if (code == 0) code = call("cuDeviceGetAttribute", &units, multiprocessor_count, device);
    if (code != 0) {
        throw std::invalid_argument("cannot read CUDA device " + std::to_string(device) +
                                    ": CUDA error " + std::to_string(code));
    }
    return {{"platform", "CUDA"},
            {"vendor", "NVIDIA"},
            {"name", name.data()},
            {"compute_units", units}};
}

}  // namespace ktune
