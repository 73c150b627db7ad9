#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "tuner/trial/backend.hpp"

namespace ktune {

/// A Buffer on the device, between two zones that no kernel may write.
class GuardedBuffer {
public:
    /// `place` gives each buffer of a Plan zones of its own pattern, so that a copy from past the
    /// end of one to past the end of another shows.
    GuardedBuffer(Backend& backend, Buffer buffer, std::size_t place);

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    [[nodiscard]] DeviceMemory& memory() const { return inner_ ? *inner_ : *whole_; }

    /// The content is lost. Memory is allocated only to grow.
    void resize(std::int64_t size);

    /// Where a kernel has written outside the buffer, if one has. The zones are then mended.
    [[nodiscard]] std::optional<std::string> stray_write();

private:
    void arrange();
    void write_zones();

    Backend* backend_;
    Buffer buffer_;
    std::vector<std::byte> zone_;  ///< What each zone holds; empty where there is no room for any.
    std::size_t place_;
    std::size_t capacity_bytes_ = 0;
    std::unique_ptr<DeviceMemory> whole_;
    std::unique_ptr<DeviceMemory> inner_;
};

}  // namespace ktune
