#include "tuner/opencl/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ktune {
namespace {

class OpenClMemory final : public DeviceMemory {
public:
    OpenClMemory(cl_command_queue queue, Handle<cl_mem> buffer, std::string name)
        : queue_(queue), buffer_(std::move(buffer)), name_(std::move(name)) {}

    [[nodiscard]] cl_mem get() const { return buffer_.get(); }

    void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) override {
        if (size_bytes == 0) return;
        std::array<std::byte, 8> pattern{};
        for (std::size_t i = 0; i < pattern.size(); i += lane_bytes) {
            std::memcpy(&pattern[i], &lane, lane_bytes);
        }
        // Wider patterns fill sooner, but one of over 4 bytes takes a slow path on some GPUs.
        const auto width = size_bytes % 4 == 0 ? std::max<std::size_t>(lane_bytes, 4) : lane_bytes;
        require_success(clEnqueueFillBuffer(queue_, get(), pattern.data(), width, 0, size_bytes, 0,
                                            nullptr, nullptr),
                        "filling a buffer");
    }

    void copy_from(const DeviceMemory& source, std::size_t size_bytes) override {
        if (size_bytes == 0) return;
        require_success(clEnqueueCopyBuffer(queue_, handle_of(source), get(), 0, 0, size_bytes, 0,
                                            nullptr, nullptr),
                        "copying a buffer");
    }

    void write(std::size_t offset_bytes, std::span<const std::byte> content) override {
        if (content.empty()) return;
        // Some drivers allocate at the first write, so its failure names the buffer.
        const auto code = clEnqueueWriteBuffer(queue_, get(), CL_TRUE, offset_bytes, content.size(),
                                               content.data(), 0, nullptr, nullptr);
        if (code != CL_SUCCESS) fail_driver(code, fmt::format("writing \"{}\"", name_));
    }

    void read(std::size_t offset_bytes, std::span<std::byte> content) const override {
        if (content.empty()) return;
        require_success(clEnqueueReadBuffer(queue_, get(), CL_TRUE, offset_bytes, content.size(),
                                            content.data(), 0, nullptr, nullptr),
                        "reading a buffer");
    }

    [[nodiscard]] HostBytes map(std::size_t size_bytes) const override {
        if (size_bytes == 0) return {std::span<std::byte>(), nullptr};
        cl_int code = CL_SUCCESS;
        auto* start = clEnqueueMapBuffer(queue_, get(), CL_TRUE, CL_MAP_READ, 0, size_bytes, 0,
                                         nullptr, nullptr, &code);
        require_success(code, "reading a buffer");
        return {std::span(static_cast<std::byte*>(start), size_bytes), [this](std::byte* mapped) {
                    clEnqueueUnmapMemObject(queue_, get(), mapped, 0, nullptr, nullptr);
                }};
    }

    [[nodiscard]] std::unique_ptr<DeviceMemory> part(std::size_t offset_bytes,
                                                     std::size_t size_bytes) override {
        const cl_buffer_region region{offset_bytes, size_bytes};
        auto view = create_handle("making a sub-buffer", clCreateSubBuffer, get(),
                                  CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
        return opencl_memory(queue_, std::move(view), name_);
    }

private:
    cl_command_queue queue_;
    Handle<cl_mem> buffer_;
    std::string name_;
};

}  // namespace

std::unique_ptr<DeviceMemory> opencl_memory(cl_command_queue queue, Handle<cl_mem> buffer,
                                            std::string name) {
    return std::make_unique<OpenClMemory>(queue, std::move(buffer), std::move(name));
}

cl_mem handle_of(const DeviceMemory& memory) {
    return dynamic_cast<const OpenClMemory&>(memory).get();
}

}  // namespace ktune
