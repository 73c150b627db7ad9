#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tuner/draft/reading/outline.hpp"
#include "tuner/draft/reading/polynomial.hpp"

/// Which elements a kernel's body reaches. Its indices are followed through variables, tests and
/// loops. In a Polynomial, `@g0`, `@w0`, `@l0` and `@s0` are the global index, the group's index,
/// the local index and the group's side in dimension 0. Whatever cannot be followed, such as a
/// value from memory, gets a name of its own, which only a test can bound.
namespace ktune {

using KnownValues = std::map<std::string, Polynomial>;

struct ElementAccess {
    Polynomial index;
    std::vector<Limit> limits;  ///< Those that hold there.
    std::string text;           ///< `x[i + 1]`
};

struct BufferUse {
    std::vector<ElementAccess> accesses;
    bool is_read = false;
    bool is_written = false;
    bool escapes = false;  ///< It is used as a pointer, so there may be other accesses.
};

struct KernelUse {
    std::map<std::string, BufferUse> buffers;
    std::vector<Limit> limits;         ///< Of all tests and loops.
    std::vector<Limit> loop_limits;    ///< Of the loops alone.
    std::vector<Polynomial> required;  ///< The sides of `reqd_work_group_size`.
    bool has_other_tests = false;      ///< Some test is no limit of an index by the arguments.
};

/// `known` has the whole numbers among the arguments and the macros, and `buffers` the pointers.
[[nodiscard]] KernelUse read_kernel_use(const OutlinedFunction& kernel, const KnownValues& known,
                                        const std::set<std::string>& buffers);

}  // namespace ktune
