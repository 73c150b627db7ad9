#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/sqlite.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

enum class KernelKind { builtin, spec, study, imported };

[[nodiscard]] std::string to_text(KernelKind kind);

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

/// Adds a version, or replaces the one with its id.
void store_kernel(Sqlite& database, const KernelRecord& kernel);

/// Those that were only read come first, then imported ones, and each sort by date. So the last of
/// a name is the one that the name means.
[[nodiscard]] std::vector<KernelRecord> stored_kernels(Sqlite& database);

/// The date of the name's newest version, or 0.
[[nodiscard]] std::int64_t last_registered_us(Sqlite& database, const std::string& name);

/// Removes every version of that name.
void remove_kernel(Sqlite& database, const std::string& name);

}  // namespace ktune
