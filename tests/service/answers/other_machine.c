// Preloaded into the daemon and its workers. DAYS_AHEAD moves the calendar clock. DRIVER changes
// the driver's version, and takes the place of an `int` argument of -1, so a kernel can be wrong
// under it.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int setting(const char* name) {
    const char* text = getenv(name);
    return text == NULL ? 0 : atoi(text);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int clock_gettime(clockid_t clock, struct timespec* time) {
    const int result = NEXT(clock_gettime)(clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec += 86400L * setting("DAYS_AHEAD");
    return result;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void* param_value, size_t* param_value_size_ret) {
    const cl_int result = NEXT(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                                param_value_size_ret);
    if (result == CL_SUCCESS && param_name == CL_DRIVER_VERSION && param_value != NULL) {
        *(char*)param_value = (char)('0' + setting("DRIVER"));
    }
    return result;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void* arg_value) {
    const int marker = -1;
    const int driver = setting("DRIVER");
    const int marked =
        arg_size == sizeof marker && arg_value != NULL && memcmp(arg_value, &marker, arg_size) == 0;
    return NEXT(clSetKernelArg)(kernel, arg_index, arg_size, marked ? &driver : arg_value);
}
