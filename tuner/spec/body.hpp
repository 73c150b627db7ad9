#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <variant>
#include "tuner/expr/expr.hpp"
#include "tuner/space/rules.hpp"
#include "tuner/spec/fixture.hpp"
#include "tuner/spec/sources/source.hpp"
#include "tuner/spec/spec.hpp"

/// A Spec's tables as they are read, before a Problem, a device or a Config is known. Private to
/// this room.
namespace ktune {

/// An expression with what a message says of it.
struct Formula {
    Expr expr = Expr();
    std::string text;
    std::string place;
};

/// Where a variable gets its value. As bits, so that a set of them says what a formula may read.
enum VariableKind : unsigned {
    of_problem = 1,
    of_device = 2,
    of_params = 4,
    of_pass = 8,
    of_index = 16,
};

constexpr unsigned before_config = of_problem | of_device;
constexpr unsigned with_config = before_config | of_params;

using DeviceReader = Value (*)(const Device& device, std::string_view argument);

struct DeviceVariable {
    std::size_t slot = 0;
    DeviceReader read = nullptr;
    std::string argument;  ///< Of `device.has`.
};

/// There is one for each entry of Spec::problem, in the same order.
struct ProblemEntry {
    std::size_t slot = 0;
    Formula default_value;
    std::int64_t least = 1;  ///< The least value of a size.
};

struct ScalarEntry {
    std::string name;
    Formula type;
    std::vector<Formula> lanes;    ///< A struct's are in the order of `lanes_of`.
    std::vector<std::byte> bytes;  ///< `bytes`, in place of a type and lanes.
};

/// A `.npy` file that the Spec names.
struct FixedData {
    std::string key;
    std::string place;
    DataFile file;
};

struct BufferEntry {
    std::string name;
    Role role = Role::in;
    Formula type;
    Formula size;
    bool clear = false;

    std::vector<Formula> image;  ///< An image's extent. `type` is then a channel's.
    std::string channels;
    std::string symbol;

    /// For a struct, an entry for each of `columns_of`, with the keys that fill and compare it.
    std::vector<BufferEntry> fields;

    /// The struct that a kernel takes this output for, where the Spec gives it another type.
    std::optional<Type> kernel_struct;

    std::optional<Formula> fill;  ///< Gives a value for `i`, or the name of a pattern.
    std::vector<Formula> range;
    std::optional<FixedData> file;

    std::optional<FixedData> expect;
    std::optional<Formula> atol;
    std::optional<Formula> rtol;
    std::optional<Formula> mismatches;
    std::optional<Formula> count;
    Check::Compare compare = Check::Compare::each;
    bool same_bits = false;
};

/// `x`, or `x if pass % 2 == 0 else y`
struct NamedEntry {
    Formula name;            ///< Of a buffer, a scalar or a sampler, or "null".
    bool read_only = false;  ///< The kernel's signature says so.
};

/// `uint(n)`
struct CastEntry {
    Formula type;
    std::vector<Formula> lanes;
};

/// `local(4 * tpb)`
struct LocalEntry {
    Formula size_bytes;
};

/// One of a launch's `args`. Read it through by_kind.
using ArgumentEntry = std::variant<NamedEntry, CastEntry, LocalEntry>;

/// A param, a choice or an entry of `defines`.
struct MacroEntry {
    std::string name;
    Formula value;
    bool always = false;  ///< Defined even where the source does not name it.
};

struct StepEntry {
    std::string kernel;
    std::string place;
    std::size_t source = 0;
    std::vector<MacroEntry> macros;
    std::optional<Formula> when;
    std::vector<ArgumentEntry> arguments;
    std::vector<std::string> argument_types;  ///< As the source spells them, if that is certain.
    std::vector<Formula> extent;
    bool in_groups = false;  ///< `extent` counts groups, not work-items.
    std::vector<Formula> local;
    bool driver_local = false;  ///< A 0 in `local` leaves the choice to the driver.
    std::vector<Formula> offset;
    std::optional<Formula> shared;
    std::vector<MacroEntry> template_values;  ///< The Spec's names among a CUDA kernel's `<..>`.
};

/// A launch without steps is its own only step.
struct LaunchEntry {
    std::optional<Formula> when;
    std::optional<Formula> repeat;
    std::vector<StepEntry> steps;
};

/// What is wrong with a Spec that a release accepted and may have stored. It is read all the same,
/// and refused when it is used.
struct LateFault {
    std::string place;
    std::string message;
};

struct SpecBody {
    Language language = Language::opencl;
    Rulebook book;
    std::size_t index_slot = 0;
    std::vector<DeviceVariable> device_variables;
    std::vector<ProblemEntry> problem;
    std::vector<std::optional<Formula>> default_formulas;  ///< For each param.
    Point default_places;                                  ///< For the params that have no formula.
    std::map<std::string, Type> structs;
    std::vector<SamplerArgument> samplers;
    std::optional<LateFault> late_fault;
    std::vector<ScalarEntry> scalars;
    std::vector<BufferEntry> buffers;
    std::vector<KernelSource> sources;
    std::vector<Formula> options;  ///< Pieces, to be joined as they are.
    std::vector<LaunchEntry> setups;
    std::vector<LaunchEntry> launches;
    std::vector<LaunchEntry> references;
    std::vector<std::pair<std::string, Formula>> metrics;
};

/// Spec::hash, as docs/spec.md describes it.
[[nodiscard]] std::string kernel_hash(const Spec& spec);

/// Spec::id.
[[nodiscard]] std::string files_hash(const SpecFiles& files);

}  // namespace ktune
