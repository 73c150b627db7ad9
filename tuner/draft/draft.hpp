#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tuner/draft/reading/argument_types.hpp"
#include "tuner/draft/reading/open_macros.hpp"
#include "tuner/plan/language.hpp"

namespace ktune {

struct DraftRequest {
    std::vector<std::filesystem::path> sources;  ///< Joined in order.
    std::vector<std::filesystem::path> includes;
    std::filesystem::path folder;  ///< Where the Spec will lie.
    std::string kernel;            ///< Empty for the source's first.
    MacroValues defines;           ///< What the user's program builds the source with.
    std::function<std::string(const std::string& kernel)> name_for;  ///< Gives the Spec's name.

    /// CUDA if a source ends in `.cu`, as for a Spec.
    [[nodiscard]] Language language() const;

    /// The paths as seen from `folder`. A link at a path's end is kept.
    [[nodiscard]] std::vector<std::string> keys_of(
        const std::vector<std::filesystem::path>& paths) const;
};

struct Draft {
    std::string name;
    std::string kernel;
    std::vector<std::string> params;
    std::string text;
};

/// A commented Spec for one kernel. Its types come from the compiler, and its sizes and its grid
/// from the kernel's own tests and indices. Whatever those leave open gets a placeholder and a
/// question. Throws InputError if the source cannot be read or built, or lacks the kernel.
[[nodiscard]] Draft draft_spec(const DraftRequest& request, const Compiler& compiler);

}  // namespace ktune
