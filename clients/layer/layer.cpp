// What a loader calls to start the layer.

#include "clients/layer/layer.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace ktune::layer {
namespace {

constexpr cl_uint dispatch_entries = sizeof(Dispatch) / sizeof(void*);

struct Start {
    std::once_flag once;
    Dispatch next{};
    Dispatch hooks{};  ///< A loader fills the entries that are null with its own.
    capture::Settings settings;
    std::shared_ptr<capture::Tally> tally;
};

/// A process may have two loaders, or close one and open it again. The hooks keep to the first
/// one's functions, which take any driver's objects, so that one must stay.
void keep_loaded(void* function) {
    Dl_info library{};
    if (dladdr(function, &library) == 0) return;
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void start(Start& state, cl_uint entries, const Dispatch& below) {
    const char* text = secure_getenv(capture::settings_variable);
    if (text == nullptr) return;
    std::memcpy(&state.next, &below, std::min(entries, dispatch_entries) * sizeof(void*));
    keep_loaded(reinterpret_cast<void*>(below.clEnqueueNDRangeKernel));
    state.settings = nlohmann::json::parse(text).get<capture::Settings>();
    state.tally = capture::map_tally(state.settings.tally);
    if (state.settings.captures && !state.tally) return;
    hook_programs(state.hooks);
    if (!state.settings.captures) return hook_applying(state.hooks);
    hook_arguments(state.hooks);
    hook_capturing(state.hooks);
}

cl_int give_info(const void* value, std::size_t size, std::size_t room, void* to,
                 std::size_t* needed) {
    if (to != nullptr && room < size) return CL_INVALID_VALUE;
    if (to != nullptr) std::memcpy(to, value, size);
    if (needed != nullptr) *needed = size;
    return CL_SUCCESS;
}

cl_int initialize(cl_uint entries, const Dispatch* below, cl_uint* our_entries,
                  const Dispatch** ours) {
    if (below == nullptr || our_entries == nullptr || ours == nullptr) return CL_INVALID_VALUE;
    auto& state = lasting<Start>();
    std::call_once(state.once, [&] { quietly([&] { start(state, entries, *below); }); });
    if (state.tally) ++state.tally->loads;
    *our_entries = std::min(entries, dispatch_entries);
    *ours = &state.hooks;
    return CL_SUCCESS;
}

}  // namespace

const Dispatch& next() {
    return lasting<Start>().next;
}

const capture::Settings& settings() {
    return lasting<Start>().settings;
}

capture::Tally* tally() {
    return lasting<Start>().tally.get();
}

}  // namespace ktune::layer

extern "C" {

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                     size_t param_value_size, void* param_value,
                                                     size_t* param_value_size_ret) {
    const auto give = [&](const void* value, std::size_t size) {
        return ktune::layer::give_info(value, size, param_value_size, param_value,
                                       param_value_size_ret);
    };
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name == CL_LAYER_API_VERSION) return give(&version, sizeof version);
    return param_name == CL_LAYER_NAME ? give("ktune", sizeof "ktune") : CL_INVALID_VALUE;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                  const cl_icd_dispatch* target_dispatch,
                                                  cl_uint* num_entries_ret,
                                                  const cl_icd_dispatch** layer_dispatch_ret) {
    return ktune::layer::initialize(num_entries, target_dispatch, num_entries_ret,
                                    layer_dispatch_ret);
}

/// Newer loaders ignore a layer that lacks this function and the next.
[[gnu::visibility("default")]] cl_int clInitLayerWithProperties(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret, const cl_ulong* /*properties*/) {
    return ktune::layer::initialize(num_entries, target_dispatch, num_entries_ret,
                                    layer_dispatch_ret);
}

[[gnu::visibility("default")]] cl_int clDeinitLayer() {
    return CL_SUCCESS;
}
}
