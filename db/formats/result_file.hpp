#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/results.hpp"

namespace ktune {

/// The most that a result file may hold, once unpacked.
inline constexpr std::size_t max_result_file_bytes = std::size_t{1} << 30;

/// What the user says of another tuner's file. It goes before what the file says.
struct Labels {
    std::optional<std::string> kernel;
    std::optional<std::string> device;
    Problem problem;
};

struct ResultFile {
    std::string format;              ///< As `ktune import --format` names it.
    ResultStream results;            ///< A T1 file has none: see tuner/draft/t1.hpp.
    std::vector<std::string> notes;  ///< Sentences on what the user might not expect.
};

/// Opens a plain or gzipped file, whose format is told by its content. Throws InputError, naming
/// the place; `name` is how messages name the file. A visit of its sets may throw too, and leaves
/// it to the caller to name the file.
[[nodiscard]] ResultFile open_result_file(const std::filesystem::path& path,
                                          const std::string& name, const Labels& labels = {});

/// All that such a file holds.
[[nodiscard]] Results read_result_file(const std::filesystem::path& path);

/// Replaces the file whole or not at all, and gzips it if its name ends in `.gz`.
void write_result_file(const std::filesystem::path& path, std::string_view text);

}  // namespace ktune
