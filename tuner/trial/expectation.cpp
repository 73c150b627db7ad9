#include "tuner/trial/expectation.hpp"

#include <fmt/core.h>
#include <set>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/trial/evidence.hpp"
#include "tuner/trial/stand_ins.hpp"
#include "tuner/trial/struct_fields.hpp"

namespace ktune {
namespace {

constexpr const char* stray_advice = ". Is its `size` too small, or is a bounds test missing?";

/// Up to one significant digit.
double rounded_up(double number) {
    if (number <= 0) return 0;
    const double unit = std::pow(10, std::floor(std::log10(number)));
    return std::ceil(number / unit - 1e-9) * unit;
}

}  // namespace

Expectation::Expectation(Backend& backend, Workspace& workspace, std::span<const Check> checks)
    : backend_(&backend), workspace_(&workspace), comparer_(backend.make_comparer()) {
    outputs_.reserve(checks.size());
    for (const auto& check : checks) {
        outputs_.push_back({.buffer = checked_buffer(buffer_of(check), check), .check = check});
    }
}

bool Expectation::is_complete() const {
    return std::ranges::all_of(outputs_, [](const auto& output) { return !!output.values; });
}

const Buffer& Expectation::buffer_of(const Check& check) const {
    return workspace_->buffers()[check.buffer].buffer();
}

/// `content` is that of the whole buffer, also for the output of one field.
void Expectation::upload(ExpectedOutput& output, std::span<const std::byte> content) {
    std::vector<std::byte> field;
    if (output.check.field) content = field = field_values(output.check, content);
    output.values = backend_->allocate(content.size(), output.buffer.name);
    output.values->write(0, content);
    output.measure(workspace_->input_size());
}

void Expectation::take_file(std::size_t buffer, const Fill& fill, bool holes) {
    const auto content = allocate_on_host(workspace_->buffers()[buffer].buffer().size_bytes());
    fill(content.bytes());
    for (auto& output : outputs_) {
        if (output.check.buffer != buffer || output.values) continue;
        upload(output, content.bytes());
        output.from_file = true;
        output.holes = holes;
    }
}

void Expectation::take_host(HostFunction reference, const Problem& problem) {
    auto copy = workspace_->copy_to_host(problem);
    copy.data.allow = [this](const std::string& name, double atol) {
        for (auto& output : outputs_) {
            if (buffer_of(output.check).name == name) output.more_atol += atol;
        }
    };
    reference(copy.data);
    for (auto& output : outputs_) {
        if (output.values) continue;
        const auto& buffer = output.buffer;
        const auto content = copy.data.buffers.at(buffer_of(output.check).name);
        upload(output, content);
        const auto hole = poison_bits(Poison::first, buffer.type.lane_bytes);
        output.holes = buffer.role == Role::out && memmem(content.data(), content.size(), &hole,
                                                          buffer.type.lane_bytes) != nullptr;
    }
}

void Expectation::take_runs(Runnable& reference, const StageListener& entered) {
    const auto run = [&](Poison poison) {
        workspace_->restore(Role::inout);
        workspace_->poison(Role::out, poison);
        entered(Stage::warming);
        reference.enqueue();
        backend_->finish();
        entered(Stage::preparing);
    };
    const auto checked_run = [&](Poison poison) {
        workspace_->set_guards(poison);
        run(poison);
        if (const auto fault = judge_inputs()) {
            throw Error(fault->evidence +
                        (fault->stray
                             ? stray_advice
                             : ". Should it be \"inout\", or is the order of `args` wrong?"));
        }
    };
    workspace_->bind(reference);
    workspace_->poison(Role::scratch, Poison::first);
    checked_run(Poison::first);

    std::vector<ExpectedOutput*> taken;
    std::vector<Check> checks;
    for (auto& output : outputs_) {
        if (output.values) continue;
        const auto& buffer = output.buffer;
        const auto& left = workspace_->buffers()[output.check.buffer];
        if (output.check.field) {
            upload(output, left.memory().map(left.buffer().size_bytes()).bytes());
        } else {
            output.values = backend_->allocate(buffer.size_bytes(), buffer.name);
            output.values->copy_from(left.memory(), buffer.size_bytes());
            output.measure(workspace_->input_size());
        }
        output.holes = buffer.role == Role::out;
        taken.push_back(&output);
        checks.push_back(output.check);
    }

    // A value that holds the first poison after one run and the second after the other is a hole.
    checked_run(Poison::second);
    if (auto fault = judge(checks, Poison::second)) {
        const auto rounding = explain(*fault, checks, Poison::second, [&] { run(Poison::second); });
        if (fault->stray_read) {
            throw Error(fault->evidence + stray_advice);
        }
        if (own_judge_) throw Error(fault->evidence);
        throw Error("its second run disagrees with its first: " + fault->evidence +
                    (rounding.keys.empty() ? ". Do its work-items race, or does it read an \"out\" "
                                             "or \"scratch\" buffer before writing it?"
                                           : ""));
    }
    for (auto* output : taken) output->holes = output->last.holes > 0;
    if (std::ranges::none_of(taken, [this](auto* output) { return was_written(*output); })) {
        throw Error(
            "it writes nothing, or leaves the outputs as they began. Is the order of `args` right? "
            "A kernel that adds to a buffer needs `clear = true` or the role \"inout\" there");
    }
    if (std::ranges::none_of(outputs_,
                             [](const auto& output) { return output.magnitudes.any_finite; })) {
        throw Error(
            "all its values are NaN or infinite, which checks nothing. Does it read an \"out\" or "
            "\"scratch\" buffer before writing it, or do the inputs need another `range`?");
    }
}

std::string Expectation::find_blind_spot(Runnable* reference, const StageListener& entered) {
    StandInContext context{.workspace = workspace_,
                           .compare = [this](const auto&... given) { return compare(given...); }};
    if (reference != nullptr) {
        context.run_reference = [&] {
            entered(Stage::warming);
            reference->enqueue();
            backend_->finish();
            entered(Stage::preparing);
        };
    }
    std::vector<std::string> blind_spots;
    blind_spots.reserve(outputs_.size());
    std::set<std::size_t> telling;
    for (auto& output : outputs_) {
        blind_spots.push_back(try_stand_ins(output, context));
        if (blind_spots.back().empty() && output.check.count > 0)
            telling.insert(output.check.buffer);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
        // Beside fields that are computed, one may rightly be a constant, a copy or left as it was.
        const bool excused = outputs_[i].is_stand_in && telling.contains(outputs_[i].check.buffer);
        if (!blind_spots[i].empty() && !excused) return blind_spots[i];
    }
    return {};
}

bool Expectation::was_written(const ExpectedOutput& output) {
    const auto& buffer = output.buffer;
    const auto count = output.check.count;
    if (buffer.clear && count > 0) {
        // Zeros may be the right result, but then a Config that does nothing would pass.
        const auto values = output.values->map(count * buffer.type.size_bytes());
        return std::ranges::any_of(values.bytes(), [](auto byte) { return byte != std::byte{}; });
    }
    if (buffer.role == Role::out) {
        return (count == 0 && !output.check.field) ||
               std::cmp_less(output.last.holes, count * buffer.type.lanes);
    }
    return count <= few_values ||
           compare({.type = buffer.type, .same_bits = true}, *output.values,
                   *workspace_->original(output.check.buffer, output.check), count)
                   .failed > 0;
}

/// Small buffers are compared on the host, which is sooner than building a kernel for them.
Difference Expectation::compare(const Tolerance& tolerance, const DeviceMemory& got,
                                const DeviceMemory& want, std::int64_t size) {
    const auto size_bytes = size * tolerance.type.size_bytes();
    const std::size_t small_bytes = backend_->device().type == "cpu" ? 8 << 20 : 64 << 10;
    if (size_bytes > small_bytes && !backend_->is_simulator() && !is_field_memory(got) &&
        !is_field_memory(want)) {
        return comparer_->compare(tolerance, got, want, size);
    }
    const auto got_values = got.map(size_bytes);
    const auto want_values = want.map(size_bytes);
    return compare_each(tolerance, got_values.bytes(), want_values.bytes());
}

/// Structs are looked at field by field only once some byte of them has changed.
std::optional<Fault> Expectation::judge_input(const Check& check) {
    const auto input = checked_buffer(buffer_of(check), check);
    const Tolerance exact{.type = input.type.layout ? parse_type("uchar") : input.type,
                          .same_bits = true};
    const auto difference =
        compare(exact, *workspace_->checked(check), *workspace_->original(check.buffer, check),
                input.size_bytes() / exact.type.size_bytes());
    if (difference.failed == 0) return {};
    if (!input.type.layout)
        return Fault{describe_difference(buffer_of(check), check, exact, difference)};
    for (const auto& field : columns_of(input.type)) {
        if (auto fault = judge_input({.buffer = check.buffer, .field = field})) return fault;
    }
    return {};
}

std::optional<Fault> Expectation::judge_inputs() {
    std::optional<Fault> fault;
    if (auto stray = workspace_->stray_write()) fault = {.evidence = *stray, .stray = true};
    const auto buffers = workspace_->buffers();
    for (std::size_t i = 0; i < buffers.size() && !fault; ++i) {
        if (buffers[i].buffer().role == Role::in) fault = judge_input({.buffer = i});
    }
    if (fault) workspace_->restore(Role::in);
    return fault;
}

Difference Expectation::compare_output(const ExpectedOutput& output, const Check& check,
                                       const Tolerance& tolerance) {
    const auto memory = workspace_->checked(check);
    const auto& got = *memory;
    if (check.compare == Check::Compare::each) {
        return compare(tolerance, got, *output.values, check.count);
    }
    // The counts may differ, as when each side leaves one partial sum for each of its groups.
    const auto element_bytes = output.buffer.type.size_bytes();
    const auto got_values = got.map(check.count * element_bytes);
    const auto want_values = output.values->map(output.check.count * element_bytes);
    return compare_as(check.compare, tolerance, got_values.bytes(), want_values.bytes());
}

ExpectedOutput& Expectation::output_of(const Check& check) {
    return *std::ranges::find_if(outputs_, [&](const auto& output) {
        return output.check.buffer == check.buffer &&
               (!check.field || output.check.field->path == check.field->path);
    });
}

std::optional<Fault> Expectation::judge_output(const Check& check, Poison poison) {
    auto& output = output_of(check);
    const auto tolerance = output.tolerance(output.margin(check), poison);
    output.last = compare_output(output, check, tolerance);
    if (own_judge_) return own_judge_(output, check);
    if (output.last.failed <= check.mismatches) return {};
    constexpr int digest_digits = 3;
    const auto& buffer = buffer_of(check);
    Fault fault{describe_difference(buffer, check, tolerance, output.last),
                describe_difference(buffer, check, tolerance, output.last, digest_digits)};
    if (!output.tightened_for.empty()) {
        fault.evidence += fmt::format(
            "; the tolerance is atol = {:.2g}, rtol = {:.2g}, since the usual one would let {} "
            "pass",
            tolerance.atol, tolerance.rtol, output.tightened_for);
    }
    return fault;
}

std::optional<Fault> Expectation::judge(std::span<const Check> checks, Poison poison) {
    auto fault = judge_inputs();
    for (std::size_t i = 0; i < checks.size() && !fault; ++i) {
        fault = judge_output(checks[i], poison);
    }
    return fault;
}

/// Whether these are pixels that were computed in floats, of which a few have landed on the other
/// side of a half. In a mask, or in a kernel of integers, a step of one is a real fault.
bool Expectation::is_off_by_a_step(const Check& check, Poison poison) {
    constexpr double least_levels = 16;
    const auto& output = output_of(check);
    const auto& type = output.buffer.type;
    const bool has_floats = std::ranges::any_of(workspace_->buffers(), [](const auto& guarded) {
        return guarded.buffer().type.kind == Type::Kind::floating;
    });
    if (!has_floats || type.kind == Type::Kind::floating || type.lane_bytes > 2 ||
        check.compare != Check::Compare::each) {
        return false;
    }
    const auto failed = [&](const Margin& margin) {
        return compare_output(output, check, output.tolerance(margin, poison)).failed;
    };
    return 100 * failed({}) <= check.count && failed({.atol = 1}) <= check.mismatches &&
           largest_value(type, read_sample(*output.values, type, output.check.count)) >=
               least_levels;
}

Rounding Expectation::find_rounding(std::span<const Check> checks, Poison poison) {
    Rounding rounding;
    for (const auto& check : checks) {
        const auto& output = output_of(check);
        const auto margin = output.margin(check);
        const auto widened = [&](double share) {
            return margin.at_least(output.rounding.times(share));
        };
        const auto passes = [&](double share) {
            return compare_output(output, check, output.tolerance(widened(share), poison)).failed <=
                   check.mismatches;
        };
        if (passes(0)) continue;
        double share = 1;
        Margin enough{.atol = 1, .rtol = margin.rtol};
        if (!is_off_by_a_step(check, poison)) {
            if (!passes(share)) return {};
            while (share > 1.0 / 256 && passes(share / 4)) share /= 4;
            // Twice as much leaves room for other Configs and sizes.
            enough = widened(2 * share);
        }
        rounding.keys += fmt::format("{}`atol = {:.1g}, rtol = {:.1g}` on {}",
                                     rounding.keys.empty() ? "" : " and ", rounded_up(enough.atol),
                                     rounded_up(enough.rtol), output.buffer.name);
        rounding.width += share;
    }
    return rounding;
}

Rounding Expectation::explain(Fault& fault, std::span<const Check> checks, Poison poison,
                              const std::function<void()>& rerun) {
    // Only a wrong output has a digest.
    if (fault.digest.empty()) return {};
    auto rounding = own_judge_ ? Rounding() : find_rounding(checks, poison);
    const auto read = workspace_->stray_read(poison, fault.evidence, [&] {
        rerun();
        const auto again = judge(checks, poison);
        fault.stray = fault.stray || (again && again->stray);
        return again ? again->evidence : "";
    });
    if (read) {
        fault = {
            .evidence = fmt::format("{}, and that changes the result: {}", *read, fault.evidence),
            .stray = fault.stray,
            .stray_read = true};
        return {};
    }
    if (rounding.keys.empty()) return {};
    fault.evidence +=
        fmt::format("; that is no more than rounding, and {} would pass", rounding.keys);
    fault.digest.clear();
    return rounding;
}

double Expectation::relative_error() const {
    double largest = 0;
    for (const auto& output : outputs_) {
        if (output.last.error == 0) continue;
        const auto& type = output.buffer.type;
        const auto values = output.values->map(output.check.count * type.size_bytes());
        const double scale = largest_value(type, values.bytes()).value_or(0);
        largest = std::max(largest, output.last.error / (scale > 0 ? scale : 1));
    }
    return largest;
}

}  // namespace ktune
