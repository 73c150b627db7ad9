#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "tuner/trial/backend.hpp"

namespace ktune {

enum class Zone { before, after };

/// A Buffer on the device, between two zones that no kernel may write. Each holds one of two
/// patterns, so that a result which depends on a zone changes with it.
class GuardedBuffer {
public:
    /// `place` gives each buffer of a Plan zones of its own pattern, so that a copy from past the
    /// end of one to past the end of another shows.
    GuardedBuffer(Backend& backend, Buffer buffer, std::size_t place);

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    [[nodiscard]] DeviceMemory& memory() const { return inner_ ? *inner_ : *whole_; }

    /// The content is lost. Memory is allocated only to grow.
    void resize(std::int64_t size);

    void set_pattern(Zone zone, Poison pattern);

    /// Where a kernel has written outside the buffer, if one has. The zones are then mended.
    [[nodiscard]] std::optional<std::string> stray_write();

private:
    void arrange();
    void write_zones();
    [[nodiscard]] std::size_t offset_of(Zone zone) const;
    [[nodiscard]] const std::vector<std::byte>& content_of(Zone zone) const;

    Backend* backend_;
    Buffer buffer_;
    std::array<std::vector<std::byte>, 2> patterns_;
    std::array<Poison, 2> held_{Poison::first, Poison::first};  ///< By Zone.
    std::size_t capacity_bytes_ = 0;
    std::unique_ptr<DeviceMemory> whole_;
    std::unique_ptr<DeviceMemory> inner_;  ///< Null where there is no room for zones.
};

}  // namespace ktune
