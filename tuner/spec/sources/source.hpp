#pragma once

#include <set>
#include <string>
#include <vector>

#include "tuner/spec/sources/code.hpp"
#include "tuner/spec/sources/file_set.hpp"

namespace ktune {

/// An `#ifdef`, or the like, that a line stands under.
struct MacroTest {
    std::string name;  ///< Empty for a test that is more than whether one macro is defined.
    bool defined = true;
};

/// A `#define` of the source's own.
struct Definition {
    std::string name;
    std::string text;
    std::string place;
    std::vector<MacroTest> under;
};

/// The OpenCL C of one program. Its includes are inlined, because the daemon opens no path, and
/// because drivers' caches have missed edits of included files.
struct KernelSource {
    std::string
        text;  ///< Without comments. It has `#line`s, so that a build log names the user's files.
    std::string identity;                      ///< Of the files' content and order.
    std::set<std::string, std::less<>> names;  ///< Every token outside comments.
    std::vector<Definition> definitions;
    std::vector<KernelSignature> kernels;
};

/// Joins the files of `keys` in order. An include is sought beside its file, then beside the Spec,
/// and then in `folders`. Throws InputError.
[[nodiscard]] KernelSource read_source(FileSet& files, const std::vector<std::string>& keys,
                                       const std::vector<std::string>& folders);

/// The first `#define` that would replace one of `macros`, or null.
[[nodiscard]] const Definition* find_override(const KernelSource& source,
                                              const std::set<std::string>& macros);

}  // namespace ktune
