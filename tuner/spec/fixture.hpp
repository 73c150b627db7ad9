#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/layout_probe.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// How one `out` or `inout` buffer, or one field of its structs, is compared with its expected
/// values.
struct Check {
    enum class Compare { each, sum, sorted };

    std::size_t buffer = 0;  ///< Its place in the Plan.
    Compare compare = Compare::each;
    double atol = 0;
    bool default_atol = false;  ///< The Spec gives none.
    double rtol = 0;
    bool default_rtol = false;
    bool same_bits = false;  ///< `compare = "bytes"`, which is `each` with nothing forgiven.
    std::int64_t mismatches = 0;
    std::int64_t count = 0;  ///< How many elements are compared, from the first.

    /// With a field, the elements are that field's values.
    std::optional<FieldColumn> field = std::nullopt;

    /// Where the structs may come in any order, the fields to sort them by before comparing.
    std::vector<FieldColumn> sort_by = {};
};

/// One for each `out` and `inout` buffer, or for each of its fields.
[[nodiscard]] std::vector<Check> make_checks(const Spec& spec, const Problem& problem,
                                             const Device& device, const Config& config);

/// Whether the Spec has nothing but its default Config to give the expected values of some output.
/// What a host script or a built-in's host code covers, only a Checker can tell.
[[nodiscard]] bool lacks_reference(const Spec& spec, const Inputs& inputs);

/// Writes the whole of a buffer. The same Spec and Problem give the same bytes.
using Fill = std::function<void(std::span<std::byte> content)>;

/// Where a Job's inputs and expected values come from. The vectors have an entry for each of the
/// Plan's buffers.
struct Fixture {
    std::vector<Fill> fills;    ///< Set for `in` and `inout` buffers.
    std::vector<Fill> expects;  ///< Set for buffers with `expect`.
    Plan setup;                 ///< Runs once after the fills; may have no launches.
    Plan reference;             ///< `[[reference]]`; may have no launches.
    bool fixed_data = false;    ///< Some buffer comes from a file, so no other size can be tried.
    std::vector<LayoutProbe> layouts;
};

/// Set-up and reference launches see the params of `config`, which is the default Config. Set-up
/// launches that would overwrite one of `inputs` are left out.
[[nodiscard]] Fixture make_fixture(const Spec& spec, const Problem& problem, const Device& device,
                                   const Config& config, const Inputs& inputs);

}  // namespace ktune
