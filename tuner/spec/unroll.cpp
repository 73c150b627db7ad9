#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/base/by_kind.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/programs.hpp"
#include "tuner/spec/scope.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_plan_launches = 100'000;
constexpr std::size_t most_plan_programs = 256;

/// CUDA's driver chooses no group, so this does as OpenCL's would: one that divides the extent.
std::vector<std::size_t> block_for(const std::vector<std::size_t>& global) {
    std::vector<std::size_t> local(global.size(), 1);
    for (local[0] = 256; global[0] % local[0] != 0;) --local[0];
    return local;
}

class Unroller {
public:
    Unroller(SpecScope& scope, const Inputs& kept)
        : scope_(scope), body_(scope.body()), kept_(kept), programs_(scope) {
        plan_.language = body_.language;
        for (const auto& entry : body_.buffers) plan_.buffers.push_back(scope.buffer(entry));
        for (const auto& entry : body_.scalars) {
            if (!entry.bytes.empty()) {
                plan_.scalars.push_back(
                    {entry.name, raw_bytes_type(entry.bytes.size()), byte_lanes(entry.bytes)});
                continue;
            }
            const auto type = scope.type(entry.type);
            plan_.scalars.push_back({entry.name, type, lanes(type, entry.lanes, false)});
        }
    }

    void add(const LaunchEntry& launch) {
        if (!scope_.holds(launch.when)) return;
        const auto passes = launch.repeat ? scope_.count(*launch.repeat) : 1;
        if (launch.repeat && passes > most_passes) {
            scope_.fail(*launch.repeat,
                        fmt::format("a launch may repeat {} times, not {}", most_passes, passes));
        }
        for (std::int64_t pass = 0; pass < passes; ++pass) {
            scope_.set(body_.book.pass_slot, pass);
            for (const auto& step : launch.steps) {
                if (scope_.holds(step.when)) add(step);
            }
        }
    }

    [[nodiscard]] Plan finish() && { return std::move(plan_); }

private:
    void add(const StepEntry& step) {
        Launch launch{.kernel = programs_.kernel_of(step)};
        for (const auto& side : step.local) launch.local.push_back(scope_.count(side));
        for (const auto& extent : step.extent) {
            auto items = scope_.count(extent);
            if (step.in_groups &&
                __builtin_mul_overflow(items, launch.local[launch.global.size()], &items)) {
                scope_.fail(extent, "that is too many groups");
            }
            if (items == 0) return;
            launch.global.push_back(items);
        }
        if (step.driver_local && std::ranges::count(launch.local, 0U) != 0) launch.local.clear();
        if (body_.language == Language::cuda && launch.local.empty())
            launch.local = block_for(launch.global);
        if (step.shared) launch.shared_bytes = scope_.count(*step.shared);
        for (const auto& start : step.offset) launch.offset.push_back(scope_.count(start));
        if (std::ranges::count(launch.offset, 0U) == std::ssize(launch.offset))
            launch.offset.clear();
        for (const auto& entry : step.arguments) {
            launch.arguments.push_back(argument(entry));
            if (may_write_kept(entry)) return;
        }
        launch.program = programs_.place_in(plan_.programs, step);
        plan_.launches.push_back(std::move(launch));
        if (plan_.launches.size() > most_plan_launches ||
            plan_.programs.size() > most_plan_programs) {
            throw SpecError(step.place,
                            fmt::format("a Plan may have {} launches of {} programs",
                                        most_plan_launches, most_plan_programs),
                            "limit");
        }
    }

    /// Values that `type` can hold. A cast drops a fraction, as it does in C.
    [[nodiscard]] std::vector<Value> lanes(const Type& type, const std::vector<Formula>& formulas,
                                           bool is_cast) const {
        if (type.layout) return struct_lanes(type, formulas, is_cast);
        std::vector<Value> values;
        for (const auto& formula : formulas) {
            auto value = scope_.value(formula);
            if (is_cast && value.is_float() && type.kind != Type::Kind::floating)
                value = std::trunc(value.number());
            values.push_back(scope_.on_behalf_of(formula, [&] {
                return type.kind == Type::Kind::floating ? Value(value.number())
                                                         : Value(value.integer());
            }));
        }
        scope_.on_behalf_of(formulas.front(), [&] { return to_bytes(type, values); });
        values.resize(type.lanes, Value(values.front()));
        return values;
    }

    /// There is a formula for each number in the struct. Its padding is zeros.
    [[nodiscard]] std::vector<Value> struct_lanes(const Type& type,
                                                  const std::vector<Formula>& formulas,
                                                  bool is_cast) const {
        std::vector<std::byte> bytes(type.size_bytes());
        auto formula = formulas.begin();
        for (const auto& place : lanes_of(type)) {
            store_lane(place.type, lanes(place.type, {*formula++}, is_cast).front(),
                       &bytes[place.offset_bytes]);
        }
        return byte_lanes(bytes);
    }

    [[nodiscard]] LaunchArgument argument(const ArgumentEntry& entry) const {
        return by_kind(
            entry, [&](const NamedEntry& named) { return named_argument(named); },
            [&](const CastEntry& cast) -> LaunchArgument {
                const auto type = scope_.type(cast.type);
                return ConstantArgument{type, lanes(type, cast.lanes, true)};
            },
            [&](const LocalEntry& local) -> LaunchArgument {
                // OpenCL refuses a local argument of no bytes.
                return LocalArgument{std::max<std::size_t>(scope_.count(local.size_bytes), 1)};
            });
    }

    [[nodiscard]] LaunchArgument named_argument(const NamedEntry& named) const {
        const auto name = scope_.value(named.name).text();
        if (const auto buffer = place_of(plan_.buffers, name)) return BufferArgument{*buffer};
        if (const auto scalar = place_of(plan_.scalars, name)) return ScalarArgument{*scalar};
        if (const auto sampler = place_of(body_.samplers, name)) return body_.samplers[*sampler];
        return NullArgument{};
    }

    /// Whether a launch could overwrite, through this argument, a buffer that the user supplies.
    [[nodiscard]] bool may_write_kept(const ArgumentEntry& entry) const {
        return !kept_.empty() &&
               by_kind(
                   entry,
                   [&](const NamedEntry& named) {
                       return !named.read_only && kept_.contains(scope_.value(named.name).text());
                   },
                   [](const CastEntry&) { return false; }, [](const LocalEntry&) { return false; });
    }

    SpecScope& scope_;
    const SpecBody& body_;
    const Inputs& kept_;
    ProgramMaker programs_;
    Plan plan_;
};

}  // namespace

Plan unroll(SpecScope scope, const std::vector<LaunchEntry>& launches, const Inputs& kept) {
    Unroller unroller(scope, kept);
    for (const auto& launch : launches) unroller.add(launch);
    return std::move(unroller).finish();
}

Plan make_plan(const Spec& spec, const Problem& problem, const Device& device,
               const Config& config) {
    return unroll({spec, problem, device, config}, spec.body->launches);
}

std::map<std::string, double> make_metrics(const Spec& spec, const Problem& problem,
                                           const Device& device, const Config& config) {
    const SpecScope scope(spec, problem, device, config);
    std::map<std::string, double> metrics;
    for (const auto& [name, formula] : spec.body->metrics) metrics[name] = scope.number(formula);
    return metrics;
}

}  // namespace ktune
