#pragma once

#include <filesystem>
#include <string>

#include "service/jobs/context.hpp"

namespace ktune::service {

/// What an import does with results that `forget` has removed.
enum class Forgotten { returns, stays_out };

/// Merges a result file in one transaction, runs nothing, and returns the result of `import`.
/// Throws InputError, with `name` and the place, and then nothing has changed.
Json import_file(Context& context, const std::filesystem::path& path, const std::string& name,
                 Forgotten forgotten = Forgotten::returns);

/// Merges the files that the settings name. One that is bad is passed over, with a line in the log.
void import_from_settings(Context& context);

}  // namespace ktune::service
