#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

namespace ktune {

/// Owns bytes that the host can reach.
class HostBytes {
public:
    using Release = std::function<void(std::byte* start)>;

    /// New memory that is not cleared, and is in huge pages where it is large: first touching its
    /// pages would otherwise take longer than filling them.
    explicit HostBytes(std::size_t size);

    /// Bytes that a driver lends until `release` is called, which it is not for a null start.
    HostBytes(std::span<std::byte> lent, Release release)
        : start_(lent.data(), std::move(release)), size_(lent.size()) {}

    [[nodiscard]] std::span<std::byte> bytes() const { return {start_.get(), size_}; }

private:
    std::unique_ptr<std::byte, Release> start_;
    std::size_t size_;
};

}  // namespace ktune
