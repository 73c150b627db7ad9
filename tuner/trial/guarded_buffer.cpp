#include "tuner/trial/guarded_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ktune {
namespace {

/// A multiple of any device's alignment for a part of its memory.
constexpr std::size_t zone_bytes = 16 << 10;

/// Read as floats of any width, a zone holds numbers of a few digits. A NaN or a huge number would
/// not do, because `y[i] += x[i]` past the end would leave it unchanged.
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

GuardedBuffer::GuardedBuffer(Backend& backend, Buffer buffer, std::size_t place)
    : backend_(&backend), buffer_(std::move(buffer)), place_(place) {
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
    const bool guarded = !backend_->is_simulator() &&
                         std::cmp_less_equal(guarded_bytes, backend_->device().max_alloc_size);
    inner_.reset();
    if (!guarded || !whole_ || guarded_bytes > capacity_bytes_) {
        whole_.reset();
        capacity_bytes_ = guarded ? guarded_bytes : size_bytes;
        whole_ = backend_->allocate(capacity_bytes_, buffer_.name);
    }
    if (!guarded) {
        zone_.clear();
        return;
    }
    if (zone_.empty()) zone_ = zone_pattern(place_, buffer_.type.lane_bytes);
    inner_ = whole_->part(zone_bytes, size_bytes);
    write_zones();
}

void GuardedBuffer::write_zones() {
    for (const auto offset : {std::size_t{0}, zone_bytes + buffer_.size_bytes()}) {
        whole_->write(offset, zone_);
    }
}

std::optional<std::string> GuardedBuffer::stray_write() {
    if (zone_.empty()) return {};
    const std::int64_t element_bytes = buffer_.type.size_bytes();
    const std::int64_t zone_elements = zone_bytes / element_bytes;
    std::array<std::byte, zone_bytes> found;
    for (const bool after : {true, false}) {
        whole_->read(after ? zone_bytes + buffer_.size_bytes() : 0, found);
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
