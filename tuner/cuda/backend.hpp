#pragma once

#include <cstddef>
#include <memory>

#include "tuner/cuda/launcher.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {

/// A card's primary context, which becomes this thread's, a stream, and the programs that were used
/// last.
class CudaBackend final : public Backend {
public:
    /// `card` is a CUdevice.
    CudaBackend(int card, const ProgramCache& cache);

    [[nodiscard]] void* stream() const { return stream_.get(); }
    [[nodiscard]] CudaModules& modules() { return modules_; }

    /// Keeps the stream busy for about that long, so that the commands which follow are all
    /// enqueued before the first of them starts.
    void hold(double time_us);

    [[nodiscard]] const Device& device() const override { return device_; }
    [[nodiscard]] bool is_simulator() const override { return false; }

    /// A graph's own start, of a few microseconds, is spread over this many runs.
    [[nodiscard]] int largest_batch() const override { return 64; }
    [[nodiscard]] std::int64_t memory_cache_bytes() const override;
    [[nodiscard]] std::unique_ptr<DeviceMemory> allocate(std::size_t size_bytes,
                                                         const std::string& name) override;
    [[nodiscard]] std::unique_ptr<DeviceMemory> allocate_image(const Buffer& buffer) override;
    [[nodiscard]] std::unique_ptr<Runnable> load(Plan plan) override;
    void forget_programs() override { modules_.clear(); }
    [[nodiscard]] std::unique_ptr<DeviceComparer> make_comparer() override;
    void finish() override;
    [[nodiscard]] bool works() override;

private:
    int card_;
    Device device_;
    CudaModules modules_;
    CudaHandle stream_;
    std::shared_ptr<const CudaModule> holder_;
    void* hold_kernel_;
};

/// The start of memory that a CudaBackend made.
[[nodiscard]] void* address_of(const DeviceMemory& memory);

}  // namespace ktune
