#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/host.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// A Spec that is compiled into the programs, with its host code.
struct Builtin {
    std::string name;
    SpecFiles files;
    HostFunction reference = nullptr;  ///< Accumulates in higher precision.
    HostFunction plain = nullptr;  ///< The loop that a programmer would write; `bench` times it.
    /// The sizes whose defaults describe the data that it generates. Other values describe a
    /// caller's.
    std::vector<std::string> data_sizes;
};

/// All of them, by name.
[[nodiscard]] const std::vector<Builtin>& builtins();

/// Null when no built-in has that name.
[[nodiscard]] const Builtin* find_builtin(std::string_view name);

/// The files of the built-in `name`, from `texts` by their paths from `kernels/`.
[[nodiscard]] SpecFiles builtin_files(const std::string& name,
                                      const std::map<std::string, std::string>& texts);

/// Each release's `texts` as a JSON object, by the path `released/VERSION.json`.
[[nodiscard]] std::map<std::string, std::string> released_builtin_texts();

}  // namespace ktune
