#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tuner/cuda/nvrtc.hpp"
#include "tuner/plan/device.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/trial/binary_cache.hpp"

namespace ktune {

/// A Program in one card's machine code.
struct Cubin {
    std::string image;

    /// For each of the Program's names, the image's own. It is empty for a variable that an `#if`
    /// has left out. A kernel's `signature_name` is here too.
    std::map<std::string, std::string> lowered;
};

/// Builds for one card, without touching the driver.
class CudaCompiler {
public:
    /// Throws Error (`no_devices`) if the Device's NVRTC is gone.
    CudaCompiler(const Device& device, ProgramCache cache);

    /// Through the cache. Throws BuildError.
    [[nodiscard]] Cubin build(const Program& program) const;

    /// The values of constant expressions, each a whole number from 0, as read after the source's
    /// last line. Throws BuildError.
    [[nodiscard]] std::vector<std::size_t> evaluate(const std::string& source,
                                                    const std::vector<std::string>& numbers) const;

private:
    [[nodiscard]] std::vector<std::string> options_for(const Program& program) const;
    [[nodiscard]] Cubin compile(const Program& program,
                                const std::vector<std::string>& names) const;
    [[nodiscard]] Cubin compile_with_present_symbols(const Program& program) const;

    Nvrtc nvrtc_;
    std::string arch_;
    ProgramCache cache_;
};

/// For each of the Plan's programs, its `cubin` in base64 and its `lowered` names, as a client that
/// launches it by itself needs them. Throws BuildError.
[[nodiscard]] nlohmann::json built_programs(const CudaCompiler& compiler, const Plan& plan);

}  // namespace ktune
