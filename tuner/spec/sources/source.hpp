#pragma once

#include <cstddef>
#include <map>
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
    bool takes_arguments = false;
};

/// A directive that depends on a macro, should the Spec have one of that name.
struct MacroLine {
    enum class Kind { definition, unroll, header };

    Kind kind = Kind::definition;  ///< `#define NAME ..`, `#pragma unroll NAME`, or the `#include`
                                   ///< of one of the CUDA toolkit's headers
    std::string name;
    std::size_t start = 0;  ///< In KernelSource::text.
    std::size_t size = 0;
};

/// The source of one program. Its includes are inlined, because the daemon opens no path, and
/// because drivers' caches have missed edits of included files.
struct KernelSource {
    std::string
        text;  ///< Without comments. It has `#line`s, so that a build log names the user's files.
    std::string identity;                      ///< Of the files' content and order.
    std::set<std::string, std::less<>> names;  ///< Every token outside comments.
    std::vector<Definition> definitions;
    std::vector<KernelSignature> kernels;
    std::vector<MacroLine> macro_lines;         ///< In order.
    std::string prelude;                        ///< In CUDA, what stands ahead of the macros.
    std::set<std::string> template_parameters;  ///< No macro may have one of these names.
};

constexpr const char* missing_include_advice = "add its folder to include = [..] in the Spec";

/// Joins the files of `keys` in order. An include is sought beside its file, then beside the Spec,
/// and then in `folders`. Throws InputError.
[[nodiscard]] KernelSource read_source(FileSet& files, const std::vector<std::string>& keys,
                                       const std::vector<std::string>& folders,
                                       Language language = Language::opencl);

/// The `#define`s that would replace one of `macros` if those were given with `-D`.
[[nodiscard]] std::vector<Definition> find_overrides(const KernelSource& source,
                                                     const std::set<std::string>& macros);

/// The text to build: `macros` are defined ahead of it, where the driver's own headers do not meet
/// them. The source's own `#define`s of them take their values, and a `#pragma unroll` of one that
/// is 0 is dropped. Every line keeps its number.
[[nodiscard]] std::string with_macros(const KernelSource& source,
                                      const std::map<std::string, std::string>& macros);

}  // namespace ktune
