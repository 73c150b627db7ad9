#pragma once

#include <string>
#include <vector>

#include "tuner/draft/reading/kernel_facts.hpp"

/// What drafting from CUDA adds. The rest of this room reads a kernel in OpenCL's words.
namespace ktune {

/// The same lines, with `get_local_id(0)` for `threadIdx.x` and so on.
[[nodiscard]] std::vector<SourceLine> in_opencl_words(std::vector<SourceLine> lines);

/// Fills in the name, the arguments and the symbols of the kernel that `facts.functions` begins
/// with, and makes its template's parameters macros. `qualified` is its name with its namespaces,
/// and `text` the source as it builds. Throws InputError if the template takes no guessed values.
void learn_cuda_kernel(KernelFacts& facts, const std::string& qualified, const std::string& text,
                       const Outline& outline, const MacroValues& given, const Compiler& compiler);

}  // namespace ktune
