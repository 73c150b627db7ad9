#pragma once

#include "tuner/spec/sources/source.hpp"

namespace ktune {

/// Completes a source that is CUDA C++: blanks the host's functions, which NVRTC refuses, and finds
/// the kernels, the templates' parameters and the prelude. Everything in the text keeps its place.
void finish_cuda_source(KernelSource& source);

}  // namespace ktune
