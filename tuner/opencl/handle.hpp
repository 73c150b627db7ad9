#pragma once

#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "tuner/base/error.hpp"

namespace ktune {

/// Throws Error: `ACTION failed: CL_OUT_OF_RESOURCES (-5)`.
[[noreturn]] void fail_driver(cl_int code, std::string_view action);

inline void require_success(cl_int code, std::string_view action) {
    if (code != CL_SUCCESS) fail_driver(code, action);
}

struct ReleaseHandle {
    void operator()(cl_context context) const { clReleaseContext(context); }
    void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
    void operator()(cl_program program) const { clReleaseProgram(program); }
    void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
    void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
    void operator()(cl_sampler sampler) const { clReleaseSampler(sampler); }
    void operator()(cl_event event) const { clReleaseEvent(event); }
};

/// Owns one reference to an OpenCL object, as in `Handle<cl_mem>`.
template <class Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, ReleaseHandle>;

/// Calls a `clGet..Info` function for a fact of a fixed size.
template <class Info, class Get, class Object>
[[nodiscard]] Info object_info(Get get, Object object, cl_uint name, std::string_view action) {
    Info info{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some of the facts are handles.
    require_success(get(object, name, sizeof info, &info, nullptr), action);
    return info;
}

/// Calls a `clCreate` function, whose last parameter takes the error code.
template <class Create, class... Arguments>
[[nodiscard]] auto create_handle(std::string_view action, Create create, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    auto* object = create(arguments..., &code);
    require_success(code, action);
    return Handle<decltype(object)>(object);
}

}  // namespace ktune
