#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "clients/cpp/given.hpp"
#include "tuner/cuda/launcher.hpp"

namespace ktune {

/// An address on the device, and its bytes or else 0.
using CudaRange = std::pair<const void*, std::size_t>;

/// A Plan on the caller's stream, with the caller's arguments, which outlast a change of Plan. Any
/// thread may call it, whatever its current context.
class CudaBoundPlan {
public:
    explicit CudaBoundPlan(void* stream);
    CudaBoundPlan(const CudaBoundPlan&) = delete;
    CudaBoundPlan& operator=(const CudaBoundPlan&) = delete;
    ~CudaBoundPlan();

    [[nodiscard]] const Device& device() const { return device_; }

    /// Every Plan must be of the same Spec, and one must be loaded before any call below. If this
    /// throws, the earlier Plan stays.
    void load(Plan plan);

    /// Throws InputError for an unknown name, or a value that does not suit it.
    void set(std::string_view name, const GivenAs<CudaRange>& given);

    /// Throws InputError for a buffer that is not set or is too small.
    void enqueue();

    [[nodiscard]] std::size_t size_bytes(std::string_view buffer) const;

private:
    struct BoundRange {
        CudaRange given;
        std::size_t size_bytes = 0;
    };

    [[nodiscard]] std::size_t extent_of(std::string_view name, const void* address) const;

    const CudaDriver& driver_ = cuda_driver();
    void* stream_;
    void* context_;
    Device device_;
    CudaModules modules_;
    std::unique_ptr<CudaLauncher> launcher_;
    std::vector<BoundRange> buffers_;
    std::vector<std::optional<GivenAs<CudaRange>>> scalars_;
    bool symbols_are_old_ = true;
};

}  // namespace ktune
