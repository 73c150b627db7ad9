#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "tuner/draft/reading/argument_types.hpp"
#include "tuner/draft/reading/open_macros.hpp"
#include "tuner/spec/sources/source.hpp"

namespace ktune {

struct SourceMacro {
    enum class Origin {
        assumed,   ///< The source needs it and has no value for it.
        given,     ///< By the user.
        fallback,  ///< The source defines it under `#ifndef`.
        bare,      ///< The source defines it whatever its builder does.
    };
    enum class Use {
        tunable,       ///< The kernel's code depends on it, and its arguments do not.
        type,          ///< A type that only functions name.
        shapes_types,  ///< Another value may give the arguments other types.
        fixed,
    };

    std::string name;
    std::string value;
    Origin origin = Origin::assumed;
    Use use = Use::fixed;
    std::vector<std::int64_t> cases;  ///< The values that the source tells apart.
};

/// A `__constant__` variable that the host fills.
struct SourceSymbol {
    std::string name;
    Type type;
    std::size_t size_bytes = 0;
};

/// What the device's compiler says of one kernel.
struct KernelFacts {
    Language language = Language::opencl;
    std::string name;
    std::string launched;  ///< As a launch names it: in CUDA, `ns::sum<T, vpt>`.
    std::vector<SourceSymbol> symbols;
    std::vector<std::string> kernels;  ///< All of the source's, in its order.
    TypedArguments arguments;
    std::array<std::int64_t, 3> required_local{};  ///< 0 without `reqd_work_group_size`.
    std::vector<OutlinedFunction> functions;       ///< The kernel, and then all that it calls.
    std::vector<SourceMacro> macros;               ///< In the order of the source.
    std::vector<std::string> switches;  ///< `#ifdef` asks for them, and they are undefined.

    /// Whether the functions' code has these tokens in a row.
    [[nodiscard]] bool says(const TokenList& run) const;
};

/// Builds the source, with a value for each macro that the compiler misses. `kernel` is empty for
/// the first, and `label` names the source. Throws InputError if it does not build or lacks that.
[[nodiscard]] KernelFacts learn_kernel(const KernelSource& source, const std::string& label,
                                       const std::string& kernel, const MacroValues& given,
                                       const Compiler& compiler, Language language);

}  // namespace ktune
