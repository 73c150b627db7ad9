#include "tuner/opencl/handle.hpp"

#include <fmt/core.h>

namespace ktune {
namespace {

const char* driver_error_name(cl_int code) {
#define KTUNE_NAME(name) \
    case name:           \
        return #name
    switch (code) {
        KTUNE_NAME(CL_DEVICE_NOT_FOUND);
        KTUNE_NAME(CL_DEVICE_NOT_AVAILABLE);
        KTUNE_NAME(CL_COMPILER_NOT_AVAILABLE);
        KTUNE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        KTUNE_NAME(CL_OUT_OF_RESOURCES);
        KTUNE_NAME(CL_OUT_OF_HOST_MEMORY);
        KTUNE_NAME(CL_BUILD_PROGRAM_FAILURE);
        KTUNE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        KTUNE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        KTUNE_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        KTUNE_NAME(CL_INVALID_IMAGE_SIZE);
        KTUNE_NAME(CL_INVALID_SAMPLER);
        KTUNE_NAME(CL_INVALID_GLOBAL_OFFSET);
        KTUNE_NAME(CL_INVALID_VALUE);
        KTUNE_NAME(CL_INVALID_DEVICE);
        KTUNE_NAME(CL_INVALID_CONTEXT);
        KTUNE_NAME(CL_INVALID_COMMAND_QUEUE);
        KTUNE_NAME(CL_INVALID_MEM_OBJECT);
        KTUNE_NAME(CL_INVALID_BUILD_OPTIONS);
        KTUNE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        KTUNE_NAME(CL_INVALID_KERNEL_NAME);
        KTUNE_NAME(CL_INVALID_ARG_VALUE);
        KTUNE_NAME(CL_INVALID_ARG_SIZE);
        KTUNE_NAME(CL_INVALID_KERNEL_ARGS);
        KTUNE_NAME(CL_INVALID_WORK_GROUP_SIZE);
        KTUNE_NAME(CL_INVALID_WORK_ITEM_SIZE);
        KTUNE_NAME(CL_INVALID_EVENT_WAIT_LIST);
        KTUNE_NAME(CL_INVALID_OPERATION);
        KTUNE_NAME(CL_INVALID_BUFFER_SIZE);
        KTUNE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        default:
            return "an OpenCL error";
    }
#undef KTUNE_NAME
}

}  // namespace

void fail_driver(cl_int code, std::string_view action) {
    throw Error(fmt::format("{} failed: {} ({})", action, driver_error_name(code), code));
}

}  // namespace ktune
