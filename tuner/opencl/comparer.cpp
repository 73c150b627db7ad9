#include <fmt/core.h>

#include <algorithm>

#include <map>
#include "tuner/opencl/backend.hpp"

namespace ktune {

/// The embedded files of this folder, by name.
std::map<std::string, std::string> opencl_texts();

namespace {

/// What compare.cl leaves in `found`.
struct Found {
    cl_uint failed;
    cl_uint holes;
    cl_uint first_from_end;
    cl_float error;
};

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

/// Compares with compare.cl, which computes in double where the device can.
class OpenClComparer final : public DeviceComparer {
public:
    explicit OpenClComparer(OpenClBackend& backend)
        : backend_(&backend), found_(backend.allocate(sizeof(Found), "a comparison")) {}

    [[nodiscard]] Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                     const DeviceMemory& want, std::int64_t size) override;

private:
    [[nodiscard]] cl_kernel kernel_for(Type type);

    OpenClBackend* backend_;
    std::unique_ptr<DeviceMemory> found_;
    std::map<std::string, Handle<cl_kernel>> kernels_;  ///< By build options.
};

cl_kernel OpenClComparer::kernel_for(Type type) {
    const bool fp64 = backend_->device().fp64;
    type.lanes = 1;
    const bool floating = type.kind == Type::Kind::floating;
    const auto options =
        fmt::format("-D bits={} -D lane={} -D floating={:d} -D is_half={:d} -D real={}",
                    to_text(Type{Type::Kind::unsigned_integer, type.lane_bytes}), to_text(type),
                    floating, floating && type.lane_bytes == 2, fp64 ? "double" : "float");
    auto& kernel = kernels_[options];
    if (!kernel) {
        const auto program = backend_->build({opencl_texts().at("compare.cl"), options});
        kernel = create_handle("comparing buffers", clCreateKernel, program.get(), "compare");
    }
    return kernel.get();
}

Difference OpenClComparer::compare(const Tolerance& tolerance, const DeviceMemory& got,
                                   const DeviceMemory& want, std::int64_t size) {
    const auto& device = backend_->device();
    const auto& type = tolerance.type;
    const bool cpu = device.type == "cpu";
    const cl_uint run = cpu ? 4096 : 1;
    auto* kernel = kernel_for(type);
    const auto local = cpu ? 1 : std::min<std::size_t>(256, largest_group(kernel, backend_->id()));
    const std::size_t global = local * 8 * device.identity.compute_units;
    const cl_uint flags =
        (tolerance.same_bits ? 1 : 0) | (tolerance.holes ? 2 : 0) | (type.lanes == 3 ? 4 : 0);

    set_arguments(kernel, 0, handle_of(got), handle_of(want));
    set_arguments(kernel, 4, run, flags, cl_ulong{tolerance.poison},
                  cl_ulong{poison_bits(Poison::first, type.lane_bytes)});
    if (device.fp64) {
        set_arguments(kernel, 8, tolerance.atol, tolerance.rtol, handle_of(*found_));
    } else {
        set_arguments<cl_float, cl_float>(kernel, 8, tolerance.atol, tolerance.rtol,
                                          handle_of(*found_));
    }

    // The kernel counts in 32 bits, as only those have atomics everywhere.
    constexpr cl_ulong slice = cl_ulong{1} << 30;
    const cl_ulong values = size * type.size_bytes() / type.lane_bytes;
    Difference difference;
    for (cl_ulong start = 0; start < values; start += slice) {
        const cl_uint count = std::min(slice, values - start);
        set_arguments(kernel, 2, start, count);
        found_->fill(sizeof(Found), 0, 4);
        require_success(clEnqueueNDRangeKernel(backend_->queue(), kernel, 1, nullptr, &global,
                                               &local, 0, nullptr, nullptr),
                        "comparing buffers");
        Found found{};
        found_->read(0, std::as_writable_bytes(std::span(&found, 1)));
        if (difference.failed == 0 && found.failed > 0) {
            difference.first = start + count - found.first_from_end;
        }
        difference.failed += found.failed;
        difference.holes += found.holes;
        difference.error = std::max<double>(difference.error, found.error);
    }
    if (difference.failed > 0) {
        const auto read_lane = [&](const DeviceMemory& memory, std::uint64_t& bits) {
            memory.read(difference.first * type.lane_bytes,
                        {reinterpret_cast<std::byte*>(&bits), type.lane_bytes});
        };
        read_lane(got, difference.got);
        read_lane(want, difference.want);
    }
    return difference;
}

}  // namespace

std::unique_ptr<DeviceComparer> OpenClBackend::make_comparer() {
    return std::make_unique<OpenClComparer>(*this);
}

}  // namespace ktune
