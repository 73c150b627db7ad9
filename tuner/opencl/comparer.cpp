#include <algorithm>
#include <map>
#include <string>

#include "tuner/opencl/backend.hpp"
#include "tuner/trial/kernel_comparer.hpp"

namespace ktune {
namespace {

template <class... Values>
void set_arguments(cl_kernel kernel, cl_uint place, Values... values) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer that it is.
    (require_success(clSetKernelArg(kernel, place++, sizeof values, &values), "comparing buffers"),
     ...);
}

/// A kernel's limit may lie below its device's.
std::size_t largest_group(cl_kernel kernel, cl_device_id device) {
    std::size_t items = 0;
    require_success(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                                             sizeof items, &items, nullptr),
                    "comparing buffers");
    return items;
}

class OpenClComparer final : public KernelComparer {
public:
    explicit OpenClComparer(OpenClBackend& backend) : KernelComparer(backend), backend_(&backend) {}

private:
    [[nodiscard]] cl_kernel kernel_for(const Type& lane);
    void launch(const Type& lane, Call call) override;

    OpenClBackend* backend_;
    std::map<std::string, Handle<cl_kernel>> kernels_;  ///< By the lane's type.
};

cl_kernel OpenClComparer::kernel_for(const Type& lane) {
    auto& kernel = kernels_[to_text(lane)];
    if (!kernel) {
        const auto program = backend_->build({source_for(lane)});
        kernel = create_handle("comparing buffers", clCreateKernel, program.get(), "compare");
    }
    return kernel.get();
}

void OpenClComparer::launch(const Type& lane, Call call) {
    const auto& device = backend_->device();
    const bool cpu = device.type == "cpu";
    const cl_uint run = cpu ? 4096 : 1;
    auto* kernel = kernel_for(lane);
    const auto local = cpu ? 1 : std::min<std::size_t>(256, largest_group(kernel, backend_->id()));
    const std::size_t global = local * 8 * device.identity.compute_units;
    set_arguments(kernel, 0, handle_of(*call.got), handle_of(*call.want), call.start, call.count,
                  run, call.flags, call.poison, call.hole);
    if (device.fp64) {
        set_arguments(kernel, 8, call.atol, call.rtol, handle_of(*call.found));
    } else {
        set_arguments<cl_float, cl_float>(kernel, 8, call.atol, call.rtol, handle_of(*call.found));
    }
    require_success(clEnqueueNDRangeKernel(backend_->queue(), kernel, 1, nullptr, &global, &local,
                                           0, nullptr, nullptr),
                    "comparing buffers");
}

}  // namespace

std::unique_ptr<DeviceComparer> OpenClBackend::make_comparer() {
    return std::make_unique<OpenClComparer>(*this);
}

}  // namespace ktune
