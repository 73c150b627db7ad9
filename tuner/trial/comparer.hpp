#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tuner/opencl/context.hpp"
#include "tuner/trial/comparison.hpp"

namespace ktune {

/// Compares buffers where they lie, so that only the verdict crosses to the host.
class Comparer {
public:
    /// Small buffers go to the host after all, which is sooner than building a kernel for them.
    explicit Comparer(Context& context);

    /// Compares the first `size` elements, value by value.
    [[nodiscard]] Difference compare(const Tolerance& tolerance, cl_mem got, cl_mem want,
                                     std::int64_t size);

    /// The same, with compare.cl whatever the size. `fp64` says whether it may compute in double.
    [[nodiscard]] Difference compare_on_device(const Tolerance& tolerance, cl_mem got, cl_mem want,
                                               std::int64_t size, bool fp64);

private:
    [[nodiscard]] cl_kernel kernel_for(Type type, bool fp64);

    Context* context_;
    Handle<cl_mem> found_;
    std::map<std::string, Handle<cl_kernel>> kernels_;  ///< By build options.
};

}  // namespace ktune
