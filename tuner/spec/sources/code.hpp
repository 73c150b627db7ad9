#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// As much of OpenCL C as can be read without a compiler.
namespace ktune {

/// The same text, with each character of a comment but its line ends turned into a space.
[[nodiscard]] std::string blank_comments(std::string text);

/// The end of the line that starts at `start`, or of the last one that continues it.
[[nodiscard]] std::size_t logical_line_end(std::string_view text, std::size_t start);

/// Words, numbers, quoted strings and single signs, from a text without comments.
[[nodiscard]] std::vector<std::string_view> code_tokens(std::string_view code);

struct KernelArgument {
    std::string name;
    std::string type;   ///< Without its qualifiers: `unsigned int`.
    std::string space;  ///< "global", "constant" or "local" for a pointer, else empty.
    bool is_pointer = false;
    bool read_only = false;
};

struct KernelSignature {
    std::string name;
    std::vector<KernelArgument> arguments;
    bool conditional = false;  ///< An `#if` or the like stands in its head.
};

/// The kernels that a text without comments defines. Its directives are gone, or a bare `#`.
[[nodiscard]] std::vector<KernelSignature> find_kernels(std::string_view code);

}  // namespace ktune
