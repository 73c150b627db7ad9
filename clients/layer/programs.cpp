// The hooks that keep the Registry.

#include <algorithm>
#include <cstring>

#include "clients/layer/kernels.hpp"

namespace ktune::layer {
namespace {

constexpr const char* lack_of_binary =
    "it came as a binary with no source; `ktune capture --rebuild` has the program build it again";

void add_program(cl_program program, ProgramState state) {
    auto& registry = lasting<Registry>();
    const std::lock_guard held(registry.mutex);
    registry.programs[program] = std::move(state);
}

void note_linked(cl_program program) {
    add_program(program, {.builds = {{nullptr, no_source("it is linked from separate units")}}});
}

void note_intermediate(cl_program program) {
    add_program(program, {.builds = {{nullptr, no_source("it came as SPIR-V")}}});
}

cl_program create_with_source(cl_context context, cl_uint count, const char** texts,
                              const std::size_t* lengths, cl_int* status) {
    auto* const program = next().clCreateProgramWithSource(context, count, texts, lengths, status);
    if (program == nullptr) return program;
    quietly([&] {
        std::string text;
        for (cl_uint part = 0; part < count; ++part) {
            const bool has_length = lengths != nullptr && lengths[part] != 0;
            text.append(texts[part],
                        has_length ? strnlen(texts[part], lengths[part]) : strlen(texts[part]));
        }
        add_program(program, {.text = std::move(text)});
    });
    return program;
}

std::string_view bytes_of(const unsigned char* binary, std::size_t size) {
    return binary == nullptr ? "" : std::string_view(reinterpret_cast<const char*>(binary), size);
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* status) {
    ProgramState state;
    bool is_unknown = false;
    if (devices != nullptr && lengths != nullptr && binaries != nullptr) {
        quietly([&] {
            for (cl_uint at = 0; at < count; ++at) {
                const auto source = source_of_binary(bytes_of(binaries[at], lengths[at]));
                is_unknown |= !source;
                state.builds[devices[at]] = source ? source : no_source(lack_of_binary);
            }
        });
    }
    if (is_unknown && settings().rebuilds) {
        if (statuses != nullptr) std::fill_n(statuses, count, CL_INVALID_BINARY);
        if (status != nullptr) *status = CL_INVALID_BINARY;
        return nullptr;
    }
    auto* const program = next().clCreateProgramWithBinary(context, count, devices, lengths,
                                                           binaries, statuses, status);
    if (program != nullptr) quietly([&] { add_program(program, std::move(state)); });
    return program;
}

std::optional<ProgramState> state_of(cl_program program) {
    auto& registry = lasting<Registry>();
    const std::lock_guard held(registry.mutex);
    const auto found = registry.programs.find(program);
    return found == registry.programs.end() ? std::nullopt : std::optional(found->second);
}

void set_builds(cl_program program, const std::map<cl_device_id, SourcePointer>& builds) {
    auto& registry = lasting<Registry>();
    const std::lock_guard held(registry.mutex);
    auto& state = registry.programs.at(program);
    state.builds = builds;
    state.functions.clear();
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, void (*notify)(cl_program, void*), void* context) {
    // The build is noted ahead of the call, since its callback may already make kernels.
    std::optional<ProgramState> before;
    quietly([&] {
        before = state_of(program);
        if (!before || !before->text) return;
        const auto source = gather_source(*before->text, options == nullptr ? "" : options);
        if (devices == nullptr) return set_builds(program, {{nullptr, source}});
        auto builds = before->builds;
        for (cl_uint at = 0; at < count; ++at) builds[devices[at]] = source;
        set_builds(program, builds);
    });
    const auto status = next().clBuildProgram(program, count, devices, options, notify, context);
    if (status != CL_SUCCESS && before) quietly([&] { set_builds(program, before->builds); });
    return status;
}

void note_binaries(cl_program program, const unsigned char* const* binaries) {
    const auto state = state_of(program);
    if (!state) return;
    const auto get = next().clGetProgramInfo;
    const auto devices = list_info<cl_device_id>(get, program, CL_PROGRAM_DEVICES);
    const auto sizes = list_info<std::size_t>(get, program, CL_PROGRAM_BINARY_SIZES);
    for (std::size_t at = 0; at < std::min(devices.size(), sizes.size()); ++at) {
        const auto binary = bytes_of(binaries[at], sizes[at]);
        auto build = state->builds.find(devices[at]);
        if (build == state->builds.end()) build = state->builds.find(nullptr);
        if (binary.empty() || build == state->builds.end()) continue;
        if (settings().captures) store_source(*build->second);
        link_binary(binary, *build->second);
    }
}

cl_int get_program_info(cl_program program, cl_program_info name, std::size_t size, void* value,
                        std::size_t* needed) {
    const auto status = next().clGetProgramInfo(program, name, size, value, needed);
    if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value != nullptr) {
        quietly([&] { note_binaries(program, static_cast<unsigned char**>(value)); });
    }
    return status;
}

void note_kernel(cl_program program, cl_kernel kernel, const std::string& name) {
    auto& registry = lasting<Registry>();
    const std::lock_guard held(registry.mutex);
    ProgramState unknown;
    const auto found = registry.programs.find(program);
    auto& state = found == registry.programs.end() ? unknown : found->second;
    auto& function = state.functions[name];
    if (!function) {
        function = std::make_shared<Function>(Function{name, state.builds});
        function->builds.emplace(nullptr, no_source("its program was not made from source"));
    }
    registry.kernels[kernel] = {function};
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    auto* const kernel = next().clCreateKernel(program, name, status);
    if (kernel != nullptr) quietly([&] { note_kernel(program, kernel, name); });
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
    cl_uint own_count = 0;
    if (count == nullptr) count = &own_count;
    const auto status = next().clCreateKernelsInProgram(program, room, kernels, count);
    if (status != CL_SUCCESS || kernels == nullptr) return status;
    quietly([&] {
        for (cl_uint at = 0; at < std::min(room, *count); ++at) {
            note_kernel(program, kernels[at],
                        text_info(next().clGetKernelInfo, kernels[at], CL_KERNEL_FUNCTION_NAME));
        }
    });
    return status;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* status) {
    auto* const kernel = next().clCloneKernel(original, status);
    if (kernel == nullptr) return kernel;
    quietly([&] {
        auto& registry = lasting<Registry>();
        const std::lock_guard held(registry.mutex);
        auto state = registry.kernels.at(original);
        state.references = 1;
        registry.kernels[kernel] = std::move(state);
    });
    return kernel;
}

/// Forgets an object ahead of its last release, after which the driver may reuse its handle.
template <auto Entry, auto Objects, int Change>
void hook_references(Dispatch& hooks) {
    hooks.*Entry = [](auto handle) {
        auto& registry = lasting<Registry>();
        std::unique_lock held(registry.mutex);
        auto& objects = registry.*Objects;
        const auto found = objects.find(handle);
        if (found != objects.end() && (found->second.references += Change) == 0) {
            objects.erase(found);
        }
        held.unlock();
        return (next().*Entry)(handle);
    };
}

}  // namespace

void hook_programs(Dispatch& hooks) {
    hooks.clCreateProgramWithSource = create_with_source;
    hooks.clCreateProgramWithBinary = create_with_binary;
    hook_creation<&Dispatch::clCreateProgramWithIL, note_intermediate>(hooks);
    hook_creation<&Dispatch::clLinkProgram, note_linked>(hooks);
    hooks.clBuildProgram = build_program;
    hooks.clGetProgramInfo = get_program_info;
    hooks.clCreateKernel = create_kernel;
    hooks.clCreateKernelsInProgram = create_kernels;
    hooks.clCloneKernel = clone_kernel;
    hook_references<&Dispatch::clRetainProgram, &Registry::programs, 1>(hooks);
    hook_references<&Dispatch::clReleaseProgram, &Registry::programs, -1>(hooks);
    hook_references<&Dispatch::clRetainKernel, &Registry::kernels, 1>(hooks);
    hook_references<&Dispatch::clReleaseKernel, &Registry::kernels, -1>(hooks);
}

}  // namespace ktune::layer
