#pragma once

#include <string>
#include <vector>

#include "tuner/spec/sources/source.hpp"

namespace ktune {

/// A name that a source uses and leaves for its builder to define.
struct OpenMacro {
    enum class Use {
        number,
        type,
        condition,  ///< Only `#if` reads it.
        presence,   ///< Only `#ifdef` or `defined` asks for it.
    };

    std::string name;
    Use use = Use::number;
    std::string fallback;  ///< What the source defines it as under `#ifndef`.
};

/// In the order of their first use. Without a compiler this is a good guess, and no more.
[[nodiscard]] std::vector<OpenMacro> find_open_macros(const KernelSource& source);

}  // namespace ktune
