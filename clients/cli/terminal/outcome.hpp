#pragma once

#include <string>
#include <string_view>

#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// Prints what `tune`, `retune` and `watch` return: a Job's result, a Job that was left to run, or
/// `jobs`, a list of either. A warning of open CHECK lines comes last.
void print_outcome(const Json& outcome);

/// Says that a Spec still has these CHECK lines.
[[nodiscard]] std::string check_warning(const Json& checks);

/// The same, followed by the lines.
[[nodiscard]] std::string listed_checks(const Json& checks);

/// Whether `jobs` holds a Job that failed.
[[nodiscard]] bool outcome_failed(const Json& outcome);

/// Writes an Answer's `warning`, if it has one, to standard error after `lead`.
void tell_warning(const Json& answer, const std::string& lead = "");

void print_answer(const Json& answer, std::string_view indent = "");

/// A table of Jobs.
void print_job_table(const Json& jobs);

/// `3.87x`, or nothing unless the Answer has both its time and the default's.
[[nodiscard]] std::string gain_text(const Json& answer);

}  // namespace ktune::cli
