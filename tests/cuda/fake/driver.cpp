// A libcuda.so.1 with one card. It loads real CUBINs, runs the kernels of kernels.cpp in their
// place, and refuses what NVIDIA's would. Its clock is made up: a launch takes 1 us and a further
// 0.01 us for each block, and one that no graph holds 5 us more. It is for one thread at a time.
//
//   FAKE_CUDA_FAULT    CODE:TEXT. A kernel whose name has TEXT faults, and ruins the context.
//   FAKE_CUDA_VERSION  of the driver; 13000 by default
//   FAKE_CUDA_ARCH     90 by default
//   FAKE_CUDA_LOG      a file that gets a line for each context that is made

#include <cuda.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/cuda/fake/kernels.hpp"

using Command = std::function<void()>;

struct CUctx_st {};
struct CUgraph_st {
    std::vector<Command> commands;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
    std::unique_ptr<CUgraph_st> capture;
};
struct CUevent_st {
    double time_us = -1;
};
struct CUfunc_st {
    CUmodule module;
    std::string name;
    int most_shared_bytes = 48 << 10;
};
struct CUmod_st {
    std::map<std::string, CUfunc_st> functions;
    std::map<std::string, std::vector<char>> variables;
};

namespace {

constexpr int shared_bytes_on_request = 100 << 10;
constexpr auto bad_value = CUDA_ERROR_INVALID_VALUE;

CUctx_st primary;
thread_local std::vector<CUcontext> contexts{nullptr};
CUresult sticky = CUDA_SUCCESS;
double clock_us = 0;
std::map<CUdeviceptr, std::size_t> allocations;

int setting(const char* name, int usual) {
    const char* text = std::getenv(name);
    return text == nullptr ? usual : std::atoi(text);
}

char* on_host(CUdeviceptr address) {
    return reinterpret_cast<char*>(address);
}

CUresult context_error() {
    return contexts.back() == nullptr ? CUDA_ERROR_INVALID_CONTEXT : sticky;
}

template <class Place, class Value>
CUresult give(Place* place, Value value) {
    *place = value;
    return CUDA_SUCCESS;
}

template <class Object>
CUresult make(Object** place) {
    return context_error() != 0 ? context_error() : give(place, new Object);
}

template <class Object>
CUresult destroy(Object* object) {
    delete object;
    return context_error();
}

auto allocation_of(CUdeviceptr address) {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) return allocations.end();
    --found;
    return address < found->first + found->second ? found : allocations.end();
}

bool is_allocated(CUdeviceptr address, std::size_t size) {
    const auto found = allocation_of(address);
    return found != allocations.end() && address + size <= found->first + found->second;
}

CUresult enqueue(CUstream stream, bool is_valid, const Command& command) {
    if (context_error() != 0) return context_error();
    if (!is_valid) return bad_value;
    if (stream != nullptr && stream->capture) {
        stream->capture->commands.push_back(command);
    } else {
        command();
    }
    return CUDA_SUCCESS;
}

template <class Lane>
CUresult fill(CUdeviceptr start, Lane lane, std::size_t count, CUstream stream) {
    return enqueue(stream, start % sizeof lane == 0 && is_allocated(start, count * sizeof lane),
                   [=] { std::fill_n(reinterpret_cast<Lane*>(on_host(start)), count, lane); });
}

}  // namespace

CUresult cuInit(unsigned) {
    return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) {
    return give(version, setting("FAKE_CUDA_VERSION", 13000));
}
CUresult cuGetErrorName(CUresult error, const char** name) {
    return error == CUDA_ERROR_ILLEGAL_ADDRESS ? give(name, "CUDA_ERROR_ILLEGAL_ADDRESS")
                                               : bad_value;
}

CUresult cuDeviceGetCount(int* count) {
    return give(count, 1);
}
CUresult cuDeviceGet(CUdevice* device, int place) {
    return give(device, place);
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
    return give(bytes, std::size_t{1} << 30);
}
CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
    std::strncpy(name, "NVIDIA Fake 9000", room);
    return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    static const std::map<CUdevice_attribute, int> facts{
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0x3b},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, setting("FAKE_CUDA_ARCH", 90) / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, setting("FAKE_CUDA_ARCH", 90) % 10},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, shared_bytes_on_request}};
    return facts.contains(which) ? give(value, facts.at(which)) : bad_value;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
    if (const char* log = std::getenv("FAKE_CUDA_LOG"))
        std::ofstream(log, std::ios::app) << "context\n";
    return give(context, &primary);
}
CUresult cuCtxGetCurrent(CUcontext* context) {
    return give(context, contexts.back());
}
CUresult cuCtxSetCurrent(CUcontext context) {
    return give(&contexts.back(), context);
}
CUresult cuCtxPushCurrent(CUcontext context) {
    return give(&contexts.emplace_back(), context);
}
CUresult cuCtxPopCurrent(CUcontext* context) {
    *context = contexts.back();
    contexts.pop_back();
    return CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) {
    return context_error() != 0 ? context_error() : give(device, 0);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
    return make(stream);
}
CUresult cuStreamDestroy(CUstream stream) {
    return destroy(stream);
}
CUresult cuStreamSynchronize(CUstream stream) {
    return stream != nullptr && stream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                                : context_error();
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
    return stream == nullptr && context_error() != 0 ? context_error() : give(context, &primary);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
    if (context_error() != 0 || size == 0) return size == 0 ? bad_value : context_error();
    *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (size + 255) / 256 * 256));
    return give(&allocations[*address], size);
}
CUresult cuMemFree(CUdeviceptr address) {
    if (allocations.erase(address) == 0) std::abort();
    std::free(on_host(address));
    return context_error();
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which, CUdeviceptr address) {
    if (which != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL || !is_allocated(address, 1)) return bad_value;
    return give(static_cast<int*>(value), 0);
}
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** values,
                                CUdeviceptr address) {
    if (count != 2 || which[0] != CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
        which[1] != CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        return bad_value;
    if (const auto found = allocation_of(address); found != allocations.end()) {
        std::memcpy(values[0], &found->first, sizeof found->first);
        std::memcpy(values[1], &found->second, sizeof found->second);
    }
    return CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
    return enqueue(stream, is_allocated(to, size), [=] { std::memcpy(on_host(to), from, size); });
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
    return enqueue(stream, is_allocated(from, size), [=] { std::memcpy(to, on_host(from), size); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
    return enqueue(stream, is_allocated(to, size) && is_allocated(from, size),
                   [=] { std::memcpy(on_host(to), on_host(from), size); });
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char lane, std::size_t count, CUstream stream) {
    return fill(to, lane, count, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short lane, std::size_t count, CUstream stream) {
    return fill(to, lane, count, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned lane, std::size_t count, CUstream stream) {
    return fill(to, lane, count, stream);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    const auto* bytes = static_cast<const char*>(image);
    if (std::memcmp(bytes, ELFMAG, SELFMAG) != 0) return CUDA_ERROR_INVALID_IMAGE;
    if (const auto error = make(module)) return error;
    const auto read = [&](auto& record, std::size_t offset) {
        std::memcpy(&record, bytes + offset, sizeof record);
    };
    Elf64_Ehdr file;
    Elf64_Shdr section;
    Elf64_Shdr names;
    Elf64_Sym symbol;
    read(file, 0);
    for (std::size_t i = 0; i < file.e_shnum; ++i) {
        read(section, file.e_shoff + i * sizeof section);
        if (section.sh_type != SHT_SYMTAB) continue;
        read(names, file.e_shoff + section.sh_link * sizeof section);
        for (std::size_t at = 0; at < section.sh_size; at += sizeof symbol) {
            read(symbol, section.sh_offset + at);
            const std::string name = bytes + names.sh_offset + symbol.st_name;
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
                (*module)->functions[name] = {*module, name};
            if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
                (*module)->variables[name].resize(symbol.st_size);
        }
    }
    return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule module) {
    for (const auto& variable : module->variables)
        allocations.erase(reinterpret_cast<CUdeviceptr>(variable.second.data()));
    return destroy(module);
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return module->functions.contains(name) ? give(function, &module->functions[name])
                                            : CUDA_ERROR_NOT_FOUND;
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* size, CUmodule module,
                           const char* name) {
    if (!module->variables.contains(name)) return CUDA_ERROR_NOT_FOUND;
    *address = reinterpret_cast<CUdeviceptr>(module->variables[name].data());
    return give(size, allocations[*address] = module->variables[name].size());
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
    const bool is_bounded = function->name.find("scale") != std::string::npos;
    const std::map<CUfunction_attribute, int> facts{
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, is_bounded ? 128 : 1024},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 0},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 8},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, 24},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function->most_shared_bytes}};
    return facts.contains(which) ? give(value, facts.at(which)) : bad_value;
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > shared_bytes_on_request)
        return bad_value;
    return give(&function->most_shared_bytes, value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
    const auto run = fake::find_kernel(function->name)(arguments, {grid_x, grid_y, grid_z},
                                                       {block_x, block_y, block_z});
    const bool in_graph = stream != nullptr && stream->capture;
    const bool is_valid = grid_x * grid_y * grid_z * block_x * block_y * block_z > 0 &&
                          static_cast<int>(shared_bytes) <= function->most_shared_bytes;
    return enqueue(stream, is_valid, [=] {
        clock_us += 1 + 0.01 * grid_x + (in_graph ? 0 : 5);
        const char* fault = std::getenv("FAKE_CUDA_FAULT");
        if (fault != nullptr &&
            fake::demangled(function->name).find(std::strchr(fault, ':') + 1) != std::string::npos)
            sticky = static_cast<CUresult>(std::atoi(fault));
        // Each module has its own copy of a variable.
        std::ranges::copy(function->module->variables["_ZN4demo7weightsE"],
                          fake::weights().begin());
        if (sticky == CUDA_SUCCESS) run();
    });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
    return make(event);
}
CUresult cuEventDestroy(CUevent event) {
    return destroy(event);
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
    return enqueue(stream, true, [=] { event->time_us = clock_us; });
}
// The header gives this name to a later version, which drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent end) {
    if (start->time_us < 0 || end->time_us < 0) return CUDA_ERROR_INVALID_HANDLE;
    return sticky != 0 ? sticky : give(time_ms, (end->time_us - start->time_us) / 1000);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
    if (stream == nullptr || stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
    stream->capture = std::make_unique<CUgraph_st>();
    return context_error();
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return stream->capture ? give(graph, stream->capture.release()) : CUDA_ERROR_ILLEGAL_STATE;
}
CUresult cuGraphDestroy(CUgraph graph) {
    return destroy(graph);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long) {
    return give(instance, new CUgraphExec_st{*graph});
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
    return destroy(instance);
}
CUresult cuGraphUpload(CUgraphExec, CUstream) {
    return context_error();
}
CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    return enqueue(stream, true, [=] {
        clock_us += 5;
        for (const auto& command : instance->commands) command();
    });
}
