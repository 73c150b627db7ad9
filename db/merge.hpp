#pragma once

#include <cstdint>
#include <optional>

#include "db/formats/results.hpp"
#include "db/kernels.hpp"
#include "db/problems.hpp"

/// Takes in what was measured elsewhere. The same records and sets give the same database, however
/// often and in whatever order they come. The caller holds the transaction.
namespace ktune {

/// Adds an imported version, unless this machine has it as its own. Versions with no Spec and the
/// same hash become one, with all their values and the constraints that they share.
void merge_kernel(Sqlite& database, KernelRecord kernel);

/// Keeps a device's limits. Of two accounts of one device, it keeps the same one in either order.
void merge_device(Sqlite& database, const Device& device);

/// Of two Trials of one Config, the newer stays, but a failure on this machine always does. Pins
/// are left alone. Where `has_spec` is false and there is no race, the fastest Trial wins. Returns
/// how many Trials were added or replaced. Throws InputError if the set's `data` label stands for
/// other files here.
std::int64_t merge_set(Sqlite& database, const ResultSet& set, const TrialStream& trials,
                       bool has_spec);

/// Notes that all which the row holds is about to be forgotten.
void keep_forgotten(Sqlite& database, ProblemRow row);

/// Takes out of a set what was noted so, and returns true if that empties it.
bool remove_forgotten(Sqlite& database, ResultSet& set, TrialStream& trials);

[[nodiscard]] ResultSet stored_set(Sqlite& database, const StoredProblem& stored);

}  // namespace ktune
