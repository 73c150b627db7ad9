#include "tuner/spec/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/plan/npy.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/fill.hpp"
#include "tuner/spec/scope.hpp"

namespace ktune {
namespace {

/// Leaves room for another order of summing, and for a fused multiply-add.
double default_rtol(const Type& type) {
    if (type.kind != Type::Kind::floating) return 0;
    if (type.lane_bytes == 2) return type.bfloat ? 4e-2 : 1e-2;
    return type.lane_bytes == 4 ? 1e-4 : 1e-10;
}

double tolerance(const SpecScope& scope, const std::optional<Formula>& formula, double by_default) {
    if (!formula) return by_default;
    const double given = scope.number(*formula);
    if (!(given >= 0)) scope.fail(*formula, "a tolerance is a number from 0");
    return given;
}

Check make_check(const SpecScope& scope, const BufferEntry& entry, std::size_t place,
                 const Buffer& buffer) {
    // Where a float is stored as an integer, the last bit of its rounding can cost a whole step.
    const bool in_steps = buffer.image && buffer.image->is_normalized();
    Check check{
        .buffer = place,
        .compare = entry.compare,
        .atol = tolerance(scope, entry.atol, in_steps ? 1 : default_rtol(buffer.type) / 10),
        .default_atol = !entry.atol && !in_steps,
        .rtol = tolerance(scope, entry.rtol, default_rtol(buffer.type)),
        .default_rtol = !entry.rtol,
        .mismatches = entry.mismatches ? scope.count(*entry.mismatches) : 0,
        .count = entry.count ? std::min(scope.count(*entry.count), buffer.size) : buffer.size,
    };
    if (!entry.same_bits) return check;
    return {
        .buffer = place, .same_bits = true, .mismatches = check.mismatches, .count = check.count};
}

/// Whether the Spec calls floats what the kernel writes as structs with integers in them. Read as
/// floats, all small integers are next to 0, and any would pass for any other.
bool hides_structs(const BufferEntry& entry, const Buffer& buffer) {
    if (!entry.kernel_struct || buffer.type.kind != Type::Kind::floating || entry.count ||
        entry.compare != Check::Compare::each ||
        buffer.size_bytes() % entry.kernel_struct->size_bytes() != 0)
        return false;
    const auto columns = columns_of(*entry.kernel_struct);
    const auto is_integer = [](const auto& column) {
        return column.type.kind != Type::Kind::floating;
    };
    const auto is_as_wide = [&](const auto& column) {
        return column.type.lane_bytes == buffer.type.lane_bytes;
    };
    return std::ranges::any_of(columns, is_integer) && std::ranges::all_of(columns, is_as_wide);
}

std::vector<Check> field_checks(const SpecScope& scope, const BufferEntry& entry, std::size_t place,
                                const Buffer& buffer) {
    const auto& element = entry.fields.empty() ? *entry.kernel_struct : buffer.type;
    const std::int64_t size = buffer.size_bytes() / element.size_bytes();
    const BufferEntry exact{.mismatches = entry.mismatches};
    std::vector<Check> checks;
    std::vector<FieldColumn> compared;
    for (const auto& column : columns_of(element)) {
        const auto& implied = column.type.kind == Type::Kind::floating ? entry : exact;
        const auto& keys = entry.fields.empty() ? implied : entry.fields[checks.size()];
        auto& check = checks.emplace_back(
            make_check(scope, keys, place, {.type = column.type, .size = size}));
        check.count *= std::ssize(column.offsets_bytes);
        check.field = column;
        if (check.count > 0) compared.push_back(column);
    }
    // Integers lead, since rounding cannot change their order.
    std::stable_partition(compared.begin(), compared.end(), [](const auto& column) {
        return column.type.kind != Type::Kind::floating;
    });
    for (auto& check : checks) {
        if (entry.compare != Check::Compare::sorted || check.compare != entry.compare) continue;
        check.compare = Check::Compare::each;
        check.sort_by = compared;
    }
    return checks;
}

Fill file_fill(const DataFile& file, const std::string& name, const Type& type) {
    return [=](std::span<std::byte> content) { read_npy(file.path, name, type, content); };
}

Fill fixed_fill(const FixedData& data, const BufferEntry& entry, const Buffer& buffer) {
    at_place(data.place, [&] { require_image_shape(data.file.path, data.key, buffer); });
    const auto length =
        at_place(data.place, [&] { return npy_size(data.file.path, data.key, buffer.type); });
    if (length != buffer.size) {
        throw SpecError(data.place,
                        fmt::format("{} has {} values, but the size of {}, \"{}\", is {}; give the "
                                    "sizes that the file has",
                                    data.key, length, entry.name, entry.size.text, buffer.size),
                        "bad_problem");
    }
    return file_fill(data.file, data.key, buffer.type);
}

}  // namespace

std::vector<Check> make_checks(const Spec& spec, const Problem& problem, const Device& device,
                               const Config& config) {
    const SpecScope scope(spec, problem, device, config);
    std::vector<Check> checks;
    for (std::size_t place = 0; place < spec.body->buffers.size(); ++place) {
        const auto& entry = spec.body->buffers[place];
        if (!is_output(entry.role)) continue;
        const auto buffer = scope.buffer(entry);
        if (entry.fields.empty() && !hides_structs(entry, buffer)) {
            checks.push_back(make_check(scope, entry, place, buffer));
            continue;
        }
        const auto fields = field_checks(scope, entry, place, buffer);
        checks.insert(checks.end(), fields.begin(), fields.end());
    }
    return checks;
}

bool lacks_reference(const Spec& spec, const Inputs& inputs) {
    const auto is_open = [&](const BufferEntry& entry) {
        return is_output(entry.role) && !(entry.expect && inputs.empty());
    };
    return spec.check && spec.body->references.empty() && spec.host.empty() &&
           std::ranges::any_of(spec.body->buffers, is_open);
}

Fixture make_fixture(const Spec& spec, const Problem& problem, const Device& device,
                     const Config& config, const Inputs& inputs) {
    const SpecScope scope(spec, problem, device, config);
    const auto& body = *spec.body;
    Fixture fixture{.setup = unroll(scope, body.setups, inputs),
                    .reference = unroll(scope, body.references),
                    .fixed_data = !inputs.empty()};
    for (const auto& entry : body.buffers) {
        const auto buffer = scope.buffer(entry);
        auto& fill = fixture.fills.emplace_back();
        if (const auto input = inputs.find(entry.name); input != inputs.end()) {
            fill = file_fill(input->second, "the file for " + entry.name, buffer.type);
        } else if (is_input(entry.role)) {
            fill = entry.file ? fixed_fill(*entry.file, entry, buffer)
                              : make_fill(scope, entry, buffer.type);
        }
        auto& expect = fixture.expects.emplace_back();
        if (const auto own = inputs.find(std::string(expected_prefix) + entry.name);
            own != inputs.end()) {
            expect = file_fill(own->second, "the file for " + entry.name, buffer.type);
        } else if (entry.expect && inputs.empty()) {
            // The Spec's expected values hold only for its own inputs, not for the user's.
            expect = fixed_fill(*entry.expect, entry, buffer);
        }
        fixture.fixed_data |= entry.file || entry.expect;
    }
    fixture.layouts = make_layout_probes(scope);
    return fixture;
}

}  // namespace ktune
