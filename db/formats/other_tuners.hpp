#pragma once

#include <set>
#include <string>
#include <vector>

#include "db/formats/results.hpp"

/// The result files of other tuners. They hold no Spec and no race.
namespace ktune {

/// The Trials of one kernel, device and Problem. What the file does not name is left empty.
struct OtherSet {
    ResultSet heading;
    std::vector<Param> params;  ///< With the values that the file lists, if it does.
    TrialStream trials;
};

struct OtherResults {
    std::vector<OtherSet> sets;
    std::set<std::string> objectives;  ///< What it was tuned for, other than time.
};

[[nodiscard]] OtherResults read_kernel_tuner(const JsonPart& file);
[[nodiscard]] OtherResults read_t4(const JsonPart& file);
[[nodiscard]] OtherResults read_clblast(const JsonPart& file);
[[nodiscard]] OtherResults read_ktt(const JsonPart& file);

/// `lines` is the list of a Kernel Launcher wisdom file's lines.
[[nodiscard]] OtherResults read_wisdom(const JsonPart& lines);

/// Throws InputError for a result that has a value for these objectives, but no time.
[[noreturn]] void refuse_objectives(const std::set<std::string>& objectives);

/// `sizes` are the names of the Problem's sizes, in the order that `problem_size` lists them.
[[nodiscard]] std::string kernel_tuner_text(const Results& results, const ResultSet& set,
                                            const std::vector<std::string>& sizes);
[[nodiscard]] std::string t4_text(const ResultSet& set);

}  // namespace ktune
