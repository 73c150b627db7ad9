#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/cuda/backend.hpp"
#include "tuner/trial/workspace.hpp"

namespace ktune {
namespace {

class CudaMemory final : public DeviceMemory {
public:
    /// `owned` is null for a part of other memory.
    CudaMemory(void* stream, void* start, CudaHandle owned)
        : stream_(stream), start_(static_cast<std::byte*>(start)), owned_(std::move(owned)) {}

    [[nodiscard]] void* start() const { return start_; }

    void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) override {
        constexpr std::string_view action = "filling a buffer";
        if (size_bytes == 0) return;
        if (lane_bytes == 1)
            return require_cuda(driver_.fill_8(start_, lane, size_bytes, stream_), action);
        if (lane_bytes == 2)
            return require_cuda(driver_.fill_16(start_, lane, size_bytes / 2, stream_), action);
        if (lane_bytes == 4)
            return require_cuda(driver_.fill_32(start_, lane, size_bytes / 4, stream_), action);
        // CUDA has no wider fill, so one lane is doubled until the memory is full.
        require_cuda(driver_.fill_32(start_, lane, 1, stream_), action);
        require_cuda(driver_.fill_32(start_ + 4, lane >> 32, 1, stream_), action);
        for (auto done = lane_bytes; done < size_bytes; done *= 2) {
            require_cuda(
                driver_.copy(start_ + done, start_, std::min(done, size_bytes - done), stream_),
                action);
        }
    }

    void copy_from(const DeviceMemory& source, std::size_t size_bytes) override {
        if (size_bytes == 0) return;
        require_cuda(driver_.copy(start_, address_of(source), size_bytes, stream_),
                     "copying a buffer");
    }

    void write(std::size_t offset_bytes, std::span<const std::byte> content) override {
        if (content.empty()) return;
        require_cuda(driver_.write(start_ + offset_bytes, content.data(), content.size(), stream_),
                     "writing a buffer");
        require_cuda(driver_.finish_stream(stream_), "writing a buffer");
    }

    void read(std::size_t offset_bytes, std::span<std::byte> content) const override {
        if (content.empty()) return;
        require_cuda(driver_.read(content.data(), start_ + offset_bytes, content.size(), stream_),
                     "reading a buffer");
        require_cuda(driver_.finish_stream(stream_), "reading a buffer");
    }

    [[nodiscard]] HostBytes map(std::size_t size_bytes) const override {
        auto copy = allocate_on_host(size_bytes);
        read(0, copy.bytes());
        return copy;
    }

    [[nodiscard]] std::unique_ptr<DeviceMemory> part(std::size_t offset_bytes,
                                                     std::size_t /*size_bytes*/) override {
        return std::make_unique<CudaMemory>(stream_, start_ + offset_bytes,
                                            CudaHandle(nullptr, nullptr));
    }

private:
    const CudaDriver& driver_ = cuda_driver();
    void* stream_;
    std::byte* start_;
    CudaHandle owned_;
};

}  // namespace

void* address_of(const DeviceMemory& memory) {
    return dynamic_cast<const CudaMemory&>(memory).start();
}

std::unique_ptr<DeviceMemory> CudaBackend::allocate(std::size_t size_bytes,
                                                    const std::string& name) {
    auto owned = allocate_cuda(size_bytes, name);
    void* start = owned.get();
    return std::make_unique<CudaMemory>(stream(), start, std::move(owned));
}

std::unique_ptr<DeviceMemory> CudaBackend::allocate_image(const Buffer& buffer) {
    throw InputError(fmt::format("{} is an image, which CUDA lacks", buffer.name));
}

}  // namespace ktune
