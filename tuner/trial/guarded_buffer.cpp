#include "tuner/trial/guarded_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tuner/base/random.hpp"

namespace ktune {
namespace {

/// A multiple of any device's alignment for a part of its memory.
constexpr std::size_t zone_bytes = 16 << 10;

/// Read as floats of any width, the first pattern holds numbers of a few digits. A NaN or a huge
/// number would not do, because `y[i] += x[i]` past the end would leave it unchanged. The second
/// has the other sign, for `min` and `max`, and varies, for the difference of two neighbours.
std::vector<std::byte> zone_pattern(Poison pattern, std::size_t place, std::size_t lane_bytes) {
    const std::uint32_t step = place % 32;
    const bool bytes = lane_bytes == 1;
    const std::uint32_t first = bytes ? (0x41 + step) * 0x01010101 : 0x40c34117 + step * 0x00010103;
    const std::uint32_t second = first ^ (bytes ? 0xffffffff : 0x860180ff);
    const std::uint32_t varying = bytes ? 0x1e1e1e1e : 0x003e003e;
    std::vector<std::byte> zone(zone_bytes);
    for (std::size_t i = 0; i < zone.size(); i += sizeof first) {
        const std::uint32_t word =
            pattern == Poison::first ? first : second ^ (Random::bits_at(place, i) & varying);
        std::memcpy(&zone[i], &word, sizeof word);
    }
    return zone;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Backend& backend, Buffer buffer, std::size_t place)
    : backend_(&backend),
      buffer_(std::move(buffer)),
      patterns_{zone_pattern(Poison::first, place, buffer_.type.lane_bytes),
                zone_pattern(Poison::second, place, buffer_.type.lane_bytes)} {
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
        throw;
    }
}

void GuardedBuffer::arrange() {
    // An image has no address at which zones could lie.
    if (buffer_.image) {
        whole_ = backend_->allocate_image(buffer_);
        return;
    }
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
    if (!guarded) return;
    inner_ = whole_->part(zone_bytes, size_bytes);
    write_zones();
}

std::size_t GuardedBuffer::offset_of(Zone zone) const {
    return zone == Zone::after ? zone_bytes + buffer_.size_bytes() : 0;
}

const std::vector<std::byte>& GuardedBuffer::content_of(Zone zone) const {
    return patterns_.at(static_cast<std::size_t>(held_.at(static_cast<std::size_t>(zone))));
}

void GuardedBuffer::write_zones() {
    for (const auto zone : {Zone::before, Zone::after}) {
        whole_->write(offset_of(zone), content_of(zone));
    }
}

void GuardedBuffer::set_pattern(Zone zone, Poison pattern) {
    if (std::exchange(held_.at(static_cast<std::size_t>(zone)), pattern) != pattern && inner_) {
        whole_->write(offset_of(zone), content_of(zone));
    }
}

std::optional<std::string> GuardedBuffer::stray_write() {
    if (!inner_) return {};
    const std::int64_t element_bytes = buffer_.type.size_bytes();
    std::array<std::byte, zone_bytes> found;
    for (const auto zone : {Zone::after, Zone::before}) {
        const auto& content = content_of(zone);
        whole_->read(offset_of(zone), found);
        if (std::memcmp(found.data(), content.data(), zone_bytes) == 0) continue;
        const auto within = (std::ranges::mismatch(found, content).in1 - found.begin());
        const auto index = zone == Zone::after
                               ? buffer_.size + within / element_bytes
                               : -1 - (std::ssize(found) - 1 - within) / element_bytes;
        write_zones();
        return fmt::format("{0}[{1}] was written, but {0} has {2} element{3}", buffer_.name, index,
                           buffer_.size, buffer_.size == 1 ? "" : "s");
    }
    return {};
}

}  // namespace ktune
