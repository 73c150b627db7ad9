#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/base/by_kind.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/scope.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

/// Turns what one step needs of its sizes into Conditions, which apply only where it runs.
class StepLimits {
public:
    StepLimits(SpecReading& reading, const LaunchEntry& launch, const StepEntry& step)
        : reading_(reading), launch_(launch), step_(step) {}

    void add_all() {
        add_group_limits();
        if (reading_.body.language == Language::cuda) add_grid_limits();
        std::optional<Expr> local_bytes;
        if (step_.shared) local_bytes = step_.shared->expr.whole();
        for (const auto& argument : step_.arguments) {
            by_kind(
                argument, [](const NamedEntry&) {},
                [&](const CastEntry& cast) { add_cast_limits(cast); },
                [&](const LocalEntry& local) {
                    const auto bytes = local.size_bytes.expr.whole();
                    local_bytes = local_bytes ? compose("a + b", {*local_bytes, bytes}) : bytes;
                });
        }
        if (local_bytes) {
            add("the device's limit on local memory",
                compose("0 <= a <= b", {*local_bytes, device("local_mem_size")}));
        }
    }

private:
    Expr device(const std::string& name) { return reading_.names.resolve("device." + name); }

    [[nodiscard]] Expr unless_driver_chooses(Expr test) const {
        if (!step_.driver_local) return test;
        for (const auto& side : step_.local) test = compose("a == 0 or b", {side.expr, test});
        return test;
    }

    void add_group_limits() {
        constexpr std::array<const char*, 3> widest{"max_local_x", "max_local_y", "max_local_z"};
        std::optional<Expr> items;
        std::optional<Expr> sides_fit;
        for (std::size_t dimension = 0; dimension < step_.local.size(); ++dimension) {
            const auto& local = step_.local[dimension];
            const auto& extent = step_.extent[dimension];
            items = items ? compose("a * b", {*items, local.expr}) : local.expr;
            const auto fits =
                compose("1 <= a <= b", {local.expr.whole(), device(widest.at(dimension))});
            sides_fit = sides_fit ? compose("a and b", {*sides_fit, fits}) : fits;
            if (!step_.in_groups) {
                add(fmt::format("the rule that local \"{}\" divides global \"{}\"", local.text,
                                extent.text),
                    unless_driver_chooses(compose("a % b == 0", {extent.expr, local.expr})));
            }
        }
        if (items && sides_fit) {
            add("the device's limit on a group's size",
                unless_driver_chooses(
                    compose("a and b <= c", {*sides_fit, *items, device("max_work_group_size")})));
        }
        for (const auto& extent : step_.extent) {
            // Only a true division or a float can make a size that is not whole.
            const auto parts = extent.expr.fingerprint();
            if (parts.find("(/ ") == std::string::npos) continue;
            add(fmt::format("the rule that \"{}\" is a whole number", extent.text),
                compose("a >= 0", {extent.expr.whole()}));
        }
    }

    void add_grid_limits() {
        for (std::size_t dimension = 1; dimension < step_.extent.size(); ++dimension) {
            const bool in_items = !step_.in_groups && !step_.local.empty();
            add("CUDA's limit of 65535 groups along y and z",
                compose("a <= 65535 * b", {step_.extent[dimension].expr,
                                           in_items ? step_.local[dimension].expr : Expr(1)}));
        }
    }

    void add_cast_limits(const CastEntry& cast) {
        if (!cast.type.expr.reads().empty()) return;
        const auto type = find_type(cast.type.expr.evaluate({}).text());
        if (!type || type->kind == Type::Kind::floating || type->lane_bytes == 8) return;
        const auto span = std::int64_t{1} << (8 * type->lane_bytes);
        const auto least = type->kind == Type::Kind::signed_integer ? -span / 2 : 0;
        for (const auto& lane : cast.lanes) {
            // A value that comes from params or the pass is small, and making a Plan checks it.
            if ((reading_.names.kinds_read(lane.expr) & (of_params | of_pass)) != 0) continue;
            add(fmt::format("the range of \"{}\"", lane.text),
                compose("a <= int(b) < c", {Expr(least), lane.expr, Expr(least + span)}));
        }
    }

    void add(std::string text, Expr test) {
        if (test.reads().empty() && test.holds({})) return;
        if (step_.when) test = compose("not a or b", {step_.when->expr, test});
        std::optional<Expr> passes;
        if (launch_.repeat) passes = launch_.repeat->expr;
        if (launch_.when && passes)
            passes = compose("b if a else 0", {launch_.when->expr, *passes});
        if (launch_.when && !passes) test = compose("not a or b", {launch_.when->expr, test});
        reading_.body.book.add({.text = fmt::format("{} at {}", text, step_.place),
                                .test = test,
                                .passes = passes,
                                .implied = true});
    }

    SpecReading& reading_;
    const LaunchEntry& launch_;
    const StepEntry& step_;
};

/// The place among a param's values of what its default's formula gives, or of the closest number.
std::uint32_t default_place(const SpecScope& scope, const Formula& formula, const Param& param) {
    const auto value = scope.value(formula);
    if (const auto place = find_value(param.values, value)) return *place;
    if (value.is_string() || std::ranges::any_of(param.values, &Value::is_string)) {
        scope.fail(formula,
                   fmt::format("{} is not among the values of {}", value.text(), param.name));
    }
    const auto gap = [&](const Value& other) { return std::abs(other.number() - value.number()); };
    return std::ranges::min_element(param.values, {}, gap) - param.values.begin();
}

void require_supported_types(const SpecScope& scope, const Device& device) {
    const auto& body = scope.body();
    if (const auto spoken = language_of(device.identity); spoken != body.language) {
        throw InputError(fmt::format("the Spec is in {0}, and {1} is a device of {2}; leave the "
                                     "device out, or choose one of {0} from `ktune devices`",
                                     name_of(body.language), device.identity.name, name_of(spoken)),
                         "unknown_device");
    }
    if (body.late_fault) throw SpecError(body.late_fault->place, body.late_fault->message);
    for (const auto& buffer : body.buffers) {
        if (buffer.image.empty() || device.max_image_sides[0] > 0) continue;
        throw InputError(fmt::format("{} has no images, and {} is one; use another device",
                                     device.identity.name, buffer.name),
                         "bad_problem");
    }
    if (device.fp64) return;
    const auto require = [&](const std::string& name, const Type& element) {
        for (const auto& column : columns_of(element)) {
            if (column.type.kind != Type::Kind::floating || column.type.lane_bytes != 8) continue;
            throw InputError(
                fmt::format(
                    "{} has no double precision, which {} needs; use float, or another device",
                    device.identity.name, name),
                "bad_problem");
        }
    };
    for (const auto& buffer : body.buffers) {
        if (buffer.role != Role::scratch) require(buffer.name, scope.element_type(buffer));
    }
    for (const auto& scalar : body.scalars) {
        if (scalar.bytes.empty()) require(scalar.name, scope.type(scalar.type));
    }
}

void require_image_fit(const Buffer& buffer, const Problem& problem, const Device& device) {
    const auto& extent = buffer.image->extent;
    const auto longest = device.max_image_sides[extent.size() == 3 ? 1 : 0];
    // A device that has no images at all is told of by require_supported_types.
    if (longest == 0 || std::ranges::max(extent) <= longest) return;
    throw InputError(fmt::format("with {}, the image {} is {}, and {} allows {} pixels each way; "
                                 "use smaller sizes",
                                 to_text(problem), buffer.name, to_text(*buffer.image),
                                 device.identity.name, longest),
                     "too_large");
}

std::string in_mebibytes(double bytes) {
    return fmt::format("{:.0f} MiB", std::ceil(bytes / (1 << 20)));
}

}  // namespace

void add_implied_conditions(SpecReading& reading) {
    for (const auto& launch : reading.body.launches) {
        for (const auto& step : launch.steps)
            at_place(step.place, [&] { StepLimits(reading, launch, step).add_all(); });
    }
    for (const auto& buffer : reading.body.buffers) {
        if (buffer.role != Role::scratch || !buffer.image.empty()) continue;
        at_place(buffer.size.place, [&] {
            const auto element_bytes =
                buffer.fields.empty()
                    ? compose("sizeof(a)", {buffer.type.expr})
                    : Expr(reading.body.structs.at(buffer.type.text).size_bytes());
            const auto largest = reading.names.resolve("device.max_alloc_size");
            reading.body.book.add({
                .text = fmt::format("the device's limit on the size of {} at {}", buffer.name,
                                    buffer.size.place),
                .test = compose("a * b <= c", {buffer.size.expr.whole(), element_bytes, largest}),
                .implied = true,
            });
        });
    }
}

namespace {

Point stated_default_point(const Spec& spec, const SpecScope& scope) {
    auto point = spec.body->default_places;
    for (std::size_t param = 0; param < point.size(); ++param) {
        if (const auto& formula = spec.body->default_formulas[param])
            point[param] = default_place(scope, *formula, spec.params[param]);
    }
    return point;
}

}  // namespace

std::optional<Config> stated_default(const Spec& spec, const Problem& problem,
                                     const Device& device) {
    try {
        const auto point = stated_default_point(spec, SpecScope(spec, problem, device));
        Config config;
        for (std::size_t param = 0; param < point.size(); ++param)
            config[spec.params[param].name] = spec.params[param].values[point[param]];
        return config;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

Domain make_domain(const Spec& spec, const Problem& problem, const Device& device) {
    const auto& body = *spec.body;
    SpecScope scope(spec, problem, device);
    require_supported_types(scope, device);
    auto default_point = stated_default_point(spec, scope);
    return {.params = spec.params,
            .rules = make_rules({spec.body, &body.book}, std::move(scope).release()),
            .default_point = std::move(default_point)};
}

bool in_domain(const Spec& spec, const Problem& problem, const Device& device,
               const Config& config) {
    SpecScope scope(spec, problem, device);
    require_supported_types(scope, device);
    const auto point = to_point(spec.params, config);
    return point &&
           all_rules_allow({spec.body, &spec.body->book}, std::move(scope).release(), *point);
}

bool has_room_to_spare(std::int64_t size_bytes, const Device& device) {
    constexpr std::int64_t memory_per_byte = 6;
    return size_bytes <= device.global_mem_size / memory_per_byte;
}

std::int64_t require_fit(const Spec& spec, const Problem& problem, const Device& device) {
    const SpecScope scope(spec, problem, device);
    const auto refuse = [&](const std::string& need, double bytes, std::string_view has,
                            std::int64_t most) {
        throw InputError(
            fmt::format("with {}, {} {}, and {} {} {}; use smaller sizes", to_text(problem), need,
                        in_mebibytes(bytes), device.identity.name, has,
                        in_mebibytes(static_cast<double>(most))),
            "too_large");
    };
    double total = 0;
    for (const auto& entry : spec.body->buffers) {
        if (entry.role == Role::scratch && entry.image.empty()) continue;
        const auto buffer = scope.buffer(entry);
        if (buffer.image) require_image_fit(buffer, problem, device);
        const auto bytes = static_cast<double>(buffer.size_bytes());
        if (bytes > static_cast<double>(device.max_alloc_size))
            refuse("the buffer " + entry.name + " needs", bytes, "allows a buffer",
                   device.max_alloc_size);
        total += bytes;
    }
    if (total > static_cast<double>(device.global_mem_size))
        refuse("the buffers need", total, "has", device.global_mem_size);
    return static_cast<std::int64_t>(total);
}

}  // namespace ktune
