#include "tuner/trial/host_bytes.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace ktune {

HostBytes::HostBytes(std::size_t size)
    : start_(nullptr, [](std::byte* start) { std::free(start); }), size_(size) {
    constexpr std::size_t huge_page_bytes = 2 << 20;
    const std::size_t unit = size < huge_page_bytes ? 128 : huge_page_bytes;
    const auto rounded = (size / unit + 1) * unit;
    start_.reset(static_cast<std::byte*>(std::aligned_alloc(unit, rounded)));
    if (!start_) throw std::bad_alloc();
    if (unit == huge_page_bytes) madvise(start_.get(), rounded, MADV_HUGEPAGE);
}

}  // namespace ktune
