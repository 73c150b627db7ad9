#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tuner/spec/spec.hpp"

namespace ktune {

enum class KernelKind { builtin, spec, study, imported };

[[nodiscard]] std::string to_text(KernelKind kind);
[[nodiscard]] KernelKind to_kernel_kind(const std::string& word);

/// The date of a version that has only been read, which any other version goes before.
inline constexpr std::int64_t never_registered = -1;

/// One version of a kernel. Versions with the same name and hash share their results. Built-ins
/// are not stored, though their results are.
struct KernelRecord {
    std::string spec;  ///< The id of this version.
    std::string name;
    std::string hash;
    KernelKind kind = KernelKind::spec;
    SpecFiles files;            ///< Empty where there is no Spec. Of data, the hashes are stored.
    std::vector<Param> params;  ///< With the constraints, only where there is no Spec.
    std::vector<std::string> constraints;
    std::int64_t registered_us = 0;
    std::vector<Point> candidates;  ///< A Study's own list: its default, and then the rest sorted.
};

/// A version's files, params, constraints and candidates, as they are stored.
[[nodiscard]] nlohmann::json kernel_definition(const KernelRecord& kernel);
void read_kernel_definition(const nlohmann::json& definition, KernelRecord& kernel);

}  // namespace ktune
