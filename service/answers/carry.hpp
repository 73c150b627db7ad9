#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/answers/answers.hpp"

/// The versions of a built-in compute the same thing, and each is right in every Config that it
/// allows. So what is stored for one is carried to the others, where it counts as another driver's
/// results do: its pins hold, and its winners are `stale`.
namespace ktune::service {

/// The text of a Problem that is stored under `hash`, as `version` writes it: a size or choice that
/// only one of the two has must be at its default. Nothing where `version` has no such Problem, or
/// where those results are neither its own nor carried to it.
[[nodiscard]] std::optional<std::string> carried_problem(const Catalog& catalog,
                                                         const KnownKernel& version,
                                                         const std::string& hash,
                                                         const std::string& problem);

/// Puts a StoredProblem and its Trials among the Answers of its own version, and of each that it is
/// carried to. Returns the Problems whose Answer may have changed.
std::vector<std::string> put_results(Answers& answers, const Catalog& catalog,
                                     const DeviceList& devices, StoredProblem stored,
                                     const std::vector<TrialSummary>& trials = {});

}  // namespace ktune::service
