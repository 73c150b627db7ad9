// What a kernel's arguments are. A value is memory or a sampler if it is the handle of a live one.

#include "clients/layer/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <variant>

#include "clients/layer/kernels.hpp"

namespace ktune::layer {
namespace {

/// Memory that can be saved, a sampler, or what else it is, for a message.
using Object = std::variant<cl_mem, capture::Sampler, const char*>;

struct Objects {
    std::mutex mutex;
    std::unordered_map<const void*, Object> live;
};

void add_object(const void* handle, Object object) {
    auto& objects = lasting<Objects>();
    const std::lock_guard held(objects.mutex);
    objects.live.insert_or_assign(handle, std::move(object));
}

void forget_memory(cl_mem memory, void* /*context*/) {
    auto& objects = lasting<Objects>();
    const std::lock_guard held(objects.mutex);
    objects.live.erase(memory);
}

void add_memory(cl_mem memory, Object object) {
    if (next().clSetMemObjectDestructorCallback(memory, forget_memory, nullptr) != CL_SUCCESS) {
        object = "memory that cannot be followed";
    }
    add_object(memory, std::move(object));
}

void note_memory(cl_mem memory) {
    add_memory(memory, memory);
}

void note_pipe(cl_mem memory) {
    add_memory(memory, "a pipe");
}

void note_shared(cl_mem memory) {
    add_memory(memory, "an object shared with GL");
}

std::string word_for(cl_uint code, std::initializer_list<std::pair<cl_uint, const char*>> words) {
    const auto* found = std::ranges::find(words, code, &std::pair<cl_uint, const char*>::first);
    return found == words.end() ? "" : found->second;
}

void note_sampler(cl_sampler sampler) {
    const auto get = [&](cl_sampler_info name) {
        return info<cl_uint>(next().clGetSamplerInfo, sampler, name);
    };
    add_object(sampler, capture::Sampler{
                            word_for(get(CL_SAMPLER_ADDRESSING_MODE),
                                     {{CL_ADDRESS_NONE, "none"},
                                      {CL_ADDRESS_CLAMP_TO_EDGE, "clamp_to_edge"},
                                      {CL_ADDRESS_CLAMP, "clamp"},
                                      {CL_ADDRESS_REPEAT, "repeat"},
                                      {CL_ADDRESS_MIRRORED_REPEAT, "mirrored_repeat"}}),
                            get(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR ? "linear" : "nearest",
                            get(CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE});
}

template <class Change>
cl_int change_kernel(cl_int status, cl_kernel kernel, const Change& change) {
    if (status != CL_SUCCESS) return status;
    quietly([&] {
        auto& registry = lasting<Registry>();
        const std::lock_guard held(registry.mutex);
        change(registry.kernels.at(kernel));
    });
    return status;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    const auto status = next().clSetKernelArg(kernel, index, size, value);
    return change_kernel(status, kernel, [&](KernelState& state) {
        auto& argument = state.arguments[index] = {size};
        const auto* bytes = static_cast<const std::uint8_t*>(value);
        if (value != nullptr) argument.value.emplace(bytes, bytes + size);
    });
}

cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void* value) {
    return change_kernel(next().clSetKernelArgSVMPointer(kernel, index, value), kernel,
                         [&](KernelState& state) { state.arguments[index] = {.is_svm = true}; });
}

cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, std::size_t size,
                     const void* value) {
    return change_kernel(
        next().clSetKernelExecInfo(kernel, name, size, value), kernel,
        [&](KernelState& state) { state.reaches_svm |= name == CL_KERNEL_EXEC_INFO_SVM_PTRS; });
}

std::optional<Object> object_in(const std::vector<std::uint8_t>& value) {
    const void* handle = nullptr;
    if (value.size() != sizeof handle) return std::nullopt;
    std::memcpy(&handle, value.data(), sizeof handle);
    auto& objects = lasting<Objects>();
    const std::lock_guard held(objects.mutex);
    const auto found = objects.live.find(handle);
    return found == objects.live.end() ? std::nullopt : std::optional(found->second);
}

capture::Memory describe_image(cl_mem image, cl_mem_object_type type) {
    const auto size = [&](cl_image_info name) {
        return info<std::size_t>(next().clGetImageInfo, image, name);
    };
    const auto format = info<cl_image_format>(next().clGetImageInfo, image, CL_IMAGE_FORMAT);
    capture::Memory memory{
        .size_bytes = size(CL_IMAGE_ELEMENT_SIZE),
        .image = {size(CL_IMAGE_WIDTH), size(CL_IMAGE_HEIGHT), size(CL_IMAGE_DEPTH)},
        .channels = word_for(format.image_channel_order, {{CL_R, "r"},
                                                          {CL_A, "a"},
                                                          {CL_RG, "rg"},
                                                          {CL_RA, "ra"},
                                                          {CL_RGBA, "rgba"},
                                                          {CL_BGRA, "bgra"},
                                                          {CL_ARGB, "argb"},
                                                          {CL_INTENSITY, "intensity"},
                                                          {CL_LUMINANCE, "luminance"}}),
        .channel_type = word_for(format.image_channel_data_type, {{CL_UNORM_INT8, "unorm8"},
                                                                  {CL_UNORM_INT16, "unorm16"},
                                                                  {CL_SNORM_INT8, "snorm8"},
                                                                  {CL_SNORM_INT16, "snorm16"},
                                                                  {CL_SIGNED_INT8, "char"},
                                                                  {CL_SIGNED_INT16, "short"},
                                                                  {CL_SIGNED_INT32, "int"},
                                                                  {CL_UNSIGNED_INT8, "uchar"},
                                                                  {CL_UNSIGNED_INT16, "ushort"},
                                                                  {CL_UNSIGNED_INT32, "uint"},
                                                                  {CL_HALF_FLOAT, "half"},
                                                                  {CL_FLOAT, "float"}})};
    constexpr std::array<cl_mem_object_type, 3> plain{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                      CL_MEM_OBJECT_IMAGE3D};
    const auto* const kind = std::ranges::find(plain, type);
    if (kind == plain.end()) throw Obstacle("it takes an array of images, or an image buffer");
    if (memory.channels.empty() || memory.channel_type.empty()) {
        throw Obstacle("it takes an image of a format that a Spec does not have");
    }
    memory.image.resize(kind - plain.begin() + 1);
    for (const auto side : memory.image) memory.size_bytes *= side;
    return memory;
}

Given locate(cl_mem handle) {
    const auto get = next().clGetMemObjectInfo;
    auto* root = handle;
    std::size_t start = 0;
    while (auto* const parent = info<cl_mem>(get, root, CL_MEM_ASSOCIATED_MEMOBJECT)) {
        start += info<std::size_t>(get, root, CL_MEM_OFFSET);
        root = parent;
    }
    const bool is_hosts = (info<cl_mem_flags>(get, root, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0;
    if (is_hosts) start += reinterpret_cast<std::size_t>(info<void*>(get, root, CL_MEM_HOST_PTR));
    return {handle, is_hosts ? nullptr : root, start,
            start + info<std::size_t>(get, handle, CL_MEM_SIZE)};
}

/// Its index. Two buffers over the very same bytes are one.
std::size_t add_given(cl_mem handle, std::vector<Given>& givens, capture::LaunchRecord& record) {
    const auto given = locate(handle);
    const auto type = info<cl_mem_object_type>(next().clGetMemObjectInfo, handle, CL_MEM_TYPE);
    const bool is_buffer = type == CL_MEM_OBJECT_BUFFER;
    for (std::size_t index = 0; index < givens.size(); ++index) {
        const auto& other = givens[index];
        const bool is_alias = is_buffer && record.memories[index].image.empty() &&
                              given.root == other.root && given.start == other.start &&
                              given.end == other.end;
        if (other.handle == handle || is_alias) return index;
    }
    record.memories.push_back(is_buffer ? capture::Memory{given.end - given.start}
                                        : describe_image(handle, type));
    givens.push_back(given);
    return givens.size() - 1;
}

}  // namespace

std::vector<Given> read_arguments(cl_kernel kernel, capture::LaunchRecord& record) {
    using Kind = capture::Argument::Kind;
    auto& registry = lasting<Registry>();
    std::unique_lock held(registry.mutex);
    const auto state = registry.kernels.at(kernel);
    held.unlock();

    std::vector<Given> givens;
    const auto count = info<cl_uint>(next().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    if (state.arguments.size() != count) throw Obstacle("an extension sets one of its arguments");
    for (const auto& [index, set] : state.arguments) {
        if (set.is_svm || state.reaches_svm) throw Obstacle("it takes shared virtual memory (SVM)");
        auto& argument = record.arguments.emplace_back();
        if (!set.value) {
            argument = {.kind = Kind::room, .size_bytes = set.size_bytes};
        } else if (const auto object = object_in(*set.value); !object) {
            argument = {.kind = Kind::value, .bytes = *set.value};
        } else if (const auto* memory = std::get_if<cl_mem>(&*object)) {
            argument = {.kind = Kind::memory, .memory = add_given(*memory, givens, record)};
        } else if (const auto* sampler = std::get_if<capture::Sampler>(&*object)) {
            argument = {.kind = Kind::sampler, .sampler = *sampler};
        } else {
            throw Obstacle(std::string("it takes ") + std::get<const char*>(*object));
        }
    }
    return givens;
}

void hook_arguments(Dispatch& hooks) {
    hook_creation<&Dispatch::clCreateBuffer, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateBufferWithProperties, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateSubBuffer, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateImage, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateImageWithProperties, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateImage2D, note_memory>(hooks);
    hook_creation<&Dispatch::clCreateImage3D, note_memory>(hooks);
    hook_creation<&Dispatch::clCreatePipe, note_pipe>(hooks);
    hook_creation<&Dispatch::clCreateFromGLBuffer, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateFromGLTexture, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateFromGLTexture2D, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateFromGLTexture3D, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateFromGLRenderbuffer, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateFromEGLImageKHR, note_shared>(hooks);
    hook_creation<&Dispatch::clCreateSampler, note_sampler>(hooks);
    hook_creation<&Dispatch::clCreateSamplerWithProperties, note_sampler>(hooks);
    hooks.clSetKernelArg = set_argument;
    hooks.clSetKernelArgSVMPointer = set_svm_argument;
    hooks.clSetKernelExecInfo = set_exec_info;
}

}  // namespace ktune::layer
