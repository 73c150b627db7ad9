#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tuner/space/domain.hpp"

namespace ktune {

/// What a T1 input file gives to a Spec.
struct ConvertedT1 {
    std::string name;
    std::vector<Param> params;
    std::vector<std::string> constraints;
    std::vector<std::string> notes;  ///< What could not be carried over, and why.
    std::string toml;                ///< The start of a Spec, with the notes as comments.
};

/// `name` replaces the kernel's. Throws InputError, naming the place.
[[nodiscard]] ConvertedT1 read_t1_file(const std::filesystem::path& path,
                                       const std::optional<std::string>& name);

}  // namespace ktune
