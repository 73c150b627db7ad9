// Asks ktune how to launch a sum of N floats, and launches a kernel of its own that way.
//
//     cc lookup.c -DCL_TARGET_OPENCL_VERSION=120 $(pkg-config --cflags --libs ktune OpenCL)
//     ktune tune reduce n=1000000 && ./a.out 1000000

#include <CL/cl.h>
#include <ktune.h>
#include <stdio.h>
#include <stdlib.h>

// A group of tpb work-items sums a tile of tpb * per_item values.
static const char* source =
    "kernel void sum(global float* sums, global const float* x, ulong n, ulong per_item,\n"
    "                local float* shared) {\n"
    "    const size_t item = get_local_id(0), tpb = get_local_size(0);\n"
    "    const ulong first = get_group_id(0) * tpb * per_item;\n"
    "    const ulong end = min(n, first + tpb * per_item);\n"
    "    float sum = 0;\n"
    "    for (ulong i = first + item; i < end; i += tpb) sum += x[i];\n"
    "    shared[item] = sum;\n"
    "    for (size_t step = tpb / 2; step > 0; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (item < step) shared[item] += shared[item + step];\n"
    "    }\n"
    "    if (item == 0) sums[get_group_id(0)] = shared[0];\n"
    "}\n";

static void check(cl_int status, const char* action) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", action, status);
    exit(1);
}

static float* allocate_floats(size_t count) {
    float* values = calloc(count, sizeof(float));
    check(values == NULL ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, "allocating");
    return values;
}

static cl_device_id first_gpu_or_other(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_device_id device = NULL;
    for (size_t type = 0; type < 2; ++type) {
        for (cl_uint i = 0; i < count && i < 16; ++i) {
            if (!clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL)) return device;
        }
    }
    check(CL_DEVICE_NOT_FOUND, "finding a device");
    return NULL;
}

static double sum_on(cl_device_id device, float* x, cl_ulong n, size_t tpb, cl_ulong per_item) {
    const size_t groups = (n + tpb * per_item - 1) / (tpb * per_item);
    const size_t items = groups * tpb;
    cl_int status = CL_SUCCESS;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "sum", NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * sizeof(float), x, &status);
    check(status, "allocating the input");
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, groups * sizeof(float), NULL, &status);
    check(status, "allocating the output");

    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &in);
    clSetKernelArg(kernel, 2, sizeof n, &n);
    clSetKernelArg(kernel, 3, sizeof per_item, &per_item);
    clSetKernelArg(kernel, 4, tpb * sizeof(float), NULL);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &tpb, 0, NULL, NULL), "launching");

    float* sums = allocate_floats(groups);
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, groups * sizeof(float), sums, 0, NULL, NULL),
          "reading the sums");
    double total = 0;
    for (size_t i = 0; i < groups; ++i) total += sums[i];

    free(sums);
    clReleaseMemObject(out);
    clReleaseMemObject(in);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return total;
}

int main(int argc, char** argv) {
    char* rest = "";
    const long long n = argc > 1 ? strtoll(argv[1], &rest, 10) : 1000000;
    if (n < 1 || *rest != '\0') {
        fprintf(stderr, "usage: %s [N], where N is a whole number from 1\n", argv[0]);
        return 2;
    }
    cl_device_id device = first_gpu_or_other();
    char problem[64];
    snprintf(problem, sizeof problem, "n=%lld dtype=float", n);

    // With no daemon and no snapshot, each param takes the fallback given here.
    ktune_client* client = ktune_open();
    ktune_query* query = ktune_prepare_cl(client, "reduce", problem, device);
    const ktune_answer* answer = ktune_get(query);
    const size_t tpb = ktune_int(answer, "tpb", 128);
    const size_t vpt = ktune_int(answer, "vpt", 8);
    const size_t vec = ktune_int(answer, "vec", 1);
    printf("reduce %s: tpb=%zu vpt=%zu vec=%zu (%s)\n", problem, tpb, vpt, vec,
           ktune_source(answer));
    ktune_query_free(query);
    ktune_close(client);

    // Small whole numbers, so that a tile's sum is exact.
    float* x = allocate_floats(n);
    double expected = 0;
    for (long long i = 0; i < n; ++i) expected += x[i] = (float)(i % 7 + 1);
    const double sum = sum_on(device, x, n, tpb, vpt * vec);
    free(x);
    printf("sum = %.0f (%s)\n", sum, sum == expected ? "right" : "WRONG");
    return sum == expected ? 0 : 1;
}
