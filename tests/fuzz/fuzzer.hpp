#pragma once

#include <cstddef>
#include <cstdlib>

/// libFuzzer calls it with each input. Anything but a return of 0 is a fault found.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);

namespace ktune {

inline void fuzz_require(bool holds) {
    if (!holds) std::abort();
}

}  // namespace ktune
