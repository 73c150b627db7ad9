#pragma once

#include <functional>
#include <span>
#include <string>

namespace fake {

struct Dimensions {
    unsigned x = 1, y = 1, z = 1;
};

/// Takes the values of a launch's arguments, and gives what runs it. Only x of the grid counts.
using Kernel =
    std::function<std::function<void()>(void** arguments, Dimensions grid, Dimensions block)>;

/// The host's build of a kernel, by its name in a CUBIN. Throws if there is none.
Kernel find_kernel(const std::string& lowered);

/// What the host's build of scale.cu reads as demo::weights.
std::span<char> weights();

std::string demangled(const std::string& name);

}  // namespace fake
