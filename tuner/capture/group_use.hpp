#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ktune::capture {

/// Why the size of its groups may matter to a kernel: `it uses get_local_id in helper`.
/// Nothing only if neither the kernel nor what it calls names anything about groups. `code` is
/// preprocessed. Where in doubt it gives a reason.
[[nodiscard]] std::optional<std::string> find_group_use(std::string_view code,
                                                        const std::string& kernel);

}  // namespace ktune::capture
