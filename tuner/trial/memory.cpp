#include "tuner/trial/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ktune {
namespace {

/// A multiple of any device's alignment for sub-buffers.
constexpr std::size_t zone_bytes = 16 << 10;

/// Read as floats of any width, these are numbers of a few digits. `y[i] += x[i]` past the end
/// would leave a NaN or a huge number as it was.
std::vector<std::byte> zone_pattern(std::size_t place, std::size_t lane_bytes) {
    const std::uint32_t step = place % 32;
    const std::uint32_t word =
        lane_bytes == 1 ? (0x41 + step) * 0x01010101 : 0x40c34117 + step * 0x00010103;
    std::vector<std::byte> zone(zone_bytes);
    for (std::size_t i = 0; i < zone.size(); i += sizeof word) {
        std::memcpy(&zone[i], &word, sizeof word);
    }
    return zone;
}

}  // namespace

std::uint64_t poison_bits(Poison poison, std::size_t lane_bytes) {
    const bool first = poison == Poison::first;
    switch (lane_bytes) {
        case 1:
            return first ? 0xa5 : 0x5a;
        case 2:
            return first ? 0x7ea5 : 0x795a;
        case 4:
            return first ? 0x7fe5a5a5 : 0x7e5a5a5a;
        default:
            return first ? 0x7ffda5a5a5a5a5a5 : 0x7e5a5a5a5a5a5a5a;
    }
}

void fill_memory(const Context& context, cl_mem memory, std::size_t size_bytes, std::uint64_t lane,
                 std::size_t lane_bytes) {
    if (size_bytes == 0) return;
    std::array<std::byte, 8> pattern{};
    for (std::size_t i = 0; i < pattern.size(); i += lane_bytes) {
        std::memcpy(&pattern[i], &lane, lane_bytes);
    }
    // Wider patterns fill sooner, but one of over 4 bytes takes a slow path on some GPUs.
    const auto width = size_bytes % 4 == 0 ? std::max<std::size_t>(lane_bytes, 4) : lane_bytes;
    require_success(clEnqueueFillBuffer(context.queue(), memory, pattern.data(), width, 0,
                                        size_bytes, 0, nullptr, nullptr),
                    "filling a buffer");
}

void copy_memory(const Context& context, cl_mem from, cl_mem to, std::size_t size_bytes) {
    if (size_bytes == 0) return;
    require_success(
        clEnqueueCopyBuffer(context.queue(), from, to, 0, 0, size_bytes, 0, nullptr, nullptr),
        "copying a buffer");
}

void write_memory(const Context& context, cl_mem memory, std::span<const std::byte> content) {
    if (content.empty()) return;
    require_success(clEnqueueWriteBuffer(context.queue(), memory, CL_TRUE, 0, content.size(),
                                         content.data(), 0, nullptr, nullptr),
                    "writing a buffer");
}

void read_memory(const Context& context, cl_mem memory, std::span<std::byte> content,
                 std::size_t offset_bytes) {
    if (content.empty()) return;
    require_success(clEnqueueReadBuffer(context.queue(), memory, CL_TRUE, offset_bytes,
                                        content.size(), content.data(), 0, nullptr, nullptr),
                    "reading a buffer");
}

MappedMemory::MappedMemory(const Context& context, cl_mem memory, std::size_t size_bytes)
    : queue_(context.queue()), memory_(memory) {
    if (size_bytes == 0) return;
    cl_int code = CL_SUCCESS;
    auto* start = clEnqueueMapBuffer(queue_, memory, CL_TRUE, CL_MAP_READ, 0, size_bytes, 0,
                                     nullptr, nullptr, &code);
    require_success(code, "reading a buffer");
    bytes_ = {static_cast<std::byte*>(start), size_bytes};
}

MappedMemory::~MappedMemory() {
    if (bytes_.empty()) return;
    clEnqueueUnmapMemObject(queue_, memory_, bytes_.data(), 0, nullptr, nullptr);
}

GuardedBuffer::GuardedBuffer(const Context& context, Buffer buffer, std::size_t place)
    : context_(&context), buffer_(std::move(buffer)), place_(place) {
    arrange();
}

void GuardedBuffer::resize(std::int64_t size) {
    if (size == buffer_.size && whole_) return;
    buffer_.size = size;
    try {
        arrange();
    } catch (const Error&) {
        inner_.reset();
        whole_.reset();
        zone_.clear();
        throw;
    }
}

void GuardedBuffer::arrange() {
    const auto size_bytes = std::max(buffer_.size_bytes(), buffer_.type.size_bytes());
    const auto guarded_bytes = size_bytes + 2 * zone_bytes;
    // A simulator would take the zones for part of the buffer, and miss reads of them.
    const bool guarded = !context_->is_simulator() &&
                         std::cmp_less_equal(guarded_bytes, context_->device().max_alloc_size);
    inner_.reset();
    if (!guarded || !whole_ || guarded_bytes > capacity_bytes_) {
        whole_.reset();
        capacity_bytes_ = guarded ? guarded_bytes : size_bytes;
        whole_ = context_->allocate(capacity_bytes_, buffer_.name);
    }
    if (!guarded) {
        zone_.clear();
        return;
    }
    if (zone_.empty()) zone_ = zone_pattern(place_, buffer_.type.lane_bytes);
    const cl_buffer_region region{zone_bytes, size_bytes};
    inner_ = create_handle("making a sub-buffer", clCreateSubBuffer, whole_.get(),
                           CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
    write_zones();
}

void GuardedBuffer::write_zones() {
    for (const auto offset : {std::size_t{0}, zone_bytes + buffer_.size_bytes()}) {
        require_success(clEnqueueWriteBuffer(context_->queue(), whole_.get(), CL_TRUE, offset,
                                             zone_bytes, zone_.data(), 0, nullptr, nullptr),
                        fmt::format("allocating \"{}\"", buffer_.name));
    }
}

std::optional<std::string> GuardedBuffer::stray_write() {
    if (zone_.empty()) return {};
    const std::int64_t element_bytes = buffer_.type.size_bytes();
    const std::int64_t zone_elements = zone_bytes / element_bytes;
    std::array<std::byte, zone_bytes> found;
    for (const bool after : {true, false}) {
        read_memory(*context_, whole_.get(), found, after ? zone_bytes + buffer_.size_bytes() : 0);
        if (std::memcmp(found.data(), zone_.data(), zone_bytes) == 0) continue;
        const auto within = (std::ranges::mismatch(found, zone_).in1 - found.begin());
        const auto index = within / element_bytes + (after ? buffer_.size : -zone_elements);
        write_zones();
        return fmt::format("{0}[{1}] was written, but {0} has {2} element{3}", buffer_.name, index,
                           buffer_.size, buffer_.size == 1 ? "" : "s");
    }
    return {};
}

}  // namespace ktune
