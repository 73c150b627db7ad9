#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace ktune {

struct DraftRequest {
    std::filesystem::path source;
    std::filesystem::path folder;    ///< Where the Spec will lie.
    std::string kernel;              ///< Empty for the source's first.
    std::set<std::string> reserved;  ///< Names that the Spec cannot take.
};

struct Draft {
    std::string name;
    std::string kernel;
    std::vector<std::string> params;
    std::vector<std::string> doubts;  ///< Each also stands in the text, after `CHECK:`.
    std::string text;
};

/// A commented Spec for one kernel of a source, made from its signature, its body and the macros
/// that it leaves open. Throws InputError if the source cannot be read or lacks the kernel.
[[nodiscard]] Draft draft_spec(const DraftRequest& request);

}  // namespace ktune
