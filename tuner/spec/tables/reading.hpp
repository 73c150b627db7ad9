#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/spec/body.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/sources/file_set.hpp"
#include "tuner/spec/tables/names.hpp"

/// The readers of a Spec's tables, in the order in which they run. Private to this room.
namespace ktune {

/// The most that an argument by value may have, which is also the limit of common drivers.
constexpr std::size_t most_argument_bytes = 4096;

/// What the readers share. They throw SpecError.
struct SpecReading {
    const Field& root;
    FileSet& files;
    SpecNames& names;
    Spec& spec;
    SpecBody& body;
    std::vector<MacroEntry> macros;  ///< The choices and the params that reach the source.
    std::map<std::size_t, std::map<std::string, Type>> source_structs;  ///< By source, once needed.
};

/// The one of `words` that the field holds, in whatever letter case.
template <class Words>
[[nodiscard]] std::string word_of(const Field& field, const Words& words) {
    const std::vector<std::string> texts(words.begin(), words.end());
    return texts[field.one_of({texts.begin(), texts.end()})];
}

/// Runs ahead of the others, since any expression may hold a struct's `sizeof`.
[[nodiscard]] std::map<std::string, Type> read_structs_table(const Field& root, Language language);

void read_problem_table(SpecReading& reading);
void read_params_table(SpecReading& reading);
void read_samplers_table(SpecReading& reading);
void read_scalars_table(SpecReading& reading);
void read_buffers_table(SpecReading& reading);

/// `[[setup]]`, `[[launch]]` and `[[reference]]`, with their sources, defines and options.
void read_launch_tables(SpecReading& reading);

/// A launch's `args`, held to the kernel's signature as far as that can be read.
void read_launch_arguments(SpecReading& reading, const Field& launch, StepEntry& step,
                           unsigned may_read);

/// `language`, or else what the names of the sources imply.
[[nodiscard]] Language read_language(const Field& root);

/// Refuses those of `keys` that `table` has, unless the Spec is in `language`.
void require_language_for(const SpecBody& body, const Field& table, Language language,
                          std::initializer_list<std::string_view> keys);

/// A buffer's `symbol`.
[[nodiscard]] std::string read_symbol(const Field& field, Role role);

/// Checks the name of a CUDA kernel, and gives its last plain word: `sum` of `ns::sum<dtype>`.
[[nodiscard]] std::string read_cuda_kernel(SpecReading& reading, const Field& field,
                                           StepEntry& step, unsigned may_read);

/// Refuses a `symbol` that no source names.
void require_symbols(const SpecReading& reading);

/// The Conditions that follow from the launches, the scratch buffers and the device's limits.
void add_implied_conditions(SpecReading& reading);

}  // namespace ktune
