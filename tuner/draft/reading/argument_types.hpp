#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tuner/draft/reading/outline.hpp"
#include "tuner/draft/toml_writer.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/plan/type.hpp"

namespace ktune {

/// Builds a source on the device, and replies as the worker's method `inspect` does.
using Compiler =
    std::function<Json(const std::string& source, const std::vector<std::string>& numbers)>;

struct TypedArgument {
    enum class Kind { value, pointer, local, image, sampler };

    std::string name;
    Kind kind = Kind::value;
    std::string spelling;  ///< The driver's name for its type, without the star.
    Type type;             ///< Raw bytes for one that a Spec cannot describe.
    std::size_t image_dimensions = 0;
    bool is_constant = false;
    bool read_only = false;
    bool write_only = false;
};

struct TypedArguments {
    std::vector<TypedArgument> list;
    std::set<std::string> struct_names;
    TomlWriter structs;  ///< The lines of `[structs]`.
};

/// Asks the compiler what the types of `kernel`, an entry of its reply, are made of. `source` is
/// the text that it built. Throws InputError for a kind of argument that a Spec cannot pass.
[[nodiscard]] TypedArguments learn_arguments(const Json& kernel, const std::string& source,
                                             const Outline& outline, const Compiler& compiler);

}  // namespace ktune
