#include "tuner/trial/stand_ins.hpp"

#include <fmt/core.h>
#include <memory>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "tuner/trial/evidence.hpp"
#include "tuner/trial/struct_fields.hpp"

namespace ktune {
namespace {

/// A tolerance stays this far below the differences that it must see, so that a part of the work
/// cannot be left out either.
constexpr double clearance = 8;

struct StandIn {
    std::string name;
    std::shared_ptr<const DeviceMemory> memory;  ///< Null for a constant.
    std::vector<std::byte> element;              ///< The constant.
    bool first_contents = false;
    bool ceiling = false;  ///< A constant that no value of the sample exceeds, as after a clamp.
};

std::vector<std::byte> repeated(const std::vector<std::byte>& element, std::size_t size_bytes) {
    std::vector<std::byte> values(size_bytes);
    repeat_bytes(values, element);
    return values;
}

/// Tries the stand-ins for one output. A sample rules most of them out; only one that it cannot is
/// compared whole.
class StandInExam {
public:
    StandInExam(ExpectedOutput& output, const StandInContext& context)
        : output_(output),
          context_(context),
          type_(output.buffer.type),
          check_(output.check),
          own_memory_(context.workspace->checked(check_)),
          single_(check_.count <= few_values || check_.compare == Check::Compare::sum),
          sample_(read_sample(*output.values, type_, check_.count)),
          input_size_(context.workspace->input_size()) {}

    std::string run() {
        auto stand_ins = constants();
        add_inputs(stand_ins);
        for (const auto& stand_in : stand_ins) {
            if (is_plainly_wrong(stand_in)) continue;
            if (auto doubt = examine(stand_in); !doubt.empty()) return doubt;
        }
        return {};
    }

private:
    [[nodiscard]] DeviceMemory& own_memory() const { return *own_memory_; }
    [[nodiscard]] std::size_t size_bytes() const { return check_.count * type_.size_bytes(); }
    [[nodiscard]] std::int64_t value_count() const {
        return check_.count * static_cast<std::int64_t>(type_.lanes);
    }
    [[nodiscard]] bool is_hole(std::size_t at) const {
        return output_.holes && lane_at(&sample_[at], type_.lane_bytes) ==
                                    poison_bits(Poison::first, type_.lane_bytes);
    }
    [[nodiscard]] Tolerance plain(const Margin& margin) const {
        return {.type = type_, .atol = margin.atol, .rtol = margin.rtol};
    }
    [[nodiscard]] bool is_any_order(const StandIn& stand_in) const {
        return check_.compare == Check::Compare::sorted && stand_in.memory != nullptr;
    }

    [[nodiscard]] std::vector<StandIn> constants() const;
    void add_inputs(std::vector<StandIn>& stand_ins) const;
    [[nodiscard]] bool is_seen(const StandIn& stand_in, std::int64_t failed,
                               std::int64_t differing) const;
    [[nodiscard]] bool is_plainly_wrong(const StandIn& stand_in) const;
    void lay_out(const StandIn& stand_in);
    [[nodiscard]] std::int64_t failures(const StandIn& stand_in, const Margin& margin) const;
    [[nodiscard]] std::string examine(const StandIn& stand_in);
    [[nodiscard]] bool tighten(const StandIn& stand_in, std::int64_t differing, double least_rtol);
    [[nodiscard]] std::string doubt_if_equal(const StandIn& stand_in) const;
    [[nodiscard]] bool is_fill(const StandIn& constant) const;

    ExpectedOutput& output_;
    const StandInContext& context_;
    const Type& type_;
    const Check& check_;
    std::shared_ptr<DeviceMemory> own_memory_;
    bool single_;  ///< The result is one value, or a few: some constant is bound to equal it.
    std::vector<std::byte> sample_;
    std::int64_t input_size_;
    std::int64_t holes_ = 0;
};

/// Zero; or each lane's median, which passes for most values if any constant does, and the value
/// nearest to the middle of its range, which passes for all if any does.
std::vector<StandIn> StandInExam::constants() const {
    std::vector<StandIn> found(single_ ? 1 : 2,
                               {.element = std::vector<std::byte>(type_.size_bytes())});
    found[0].ceiling = !single_ && (type_.kind == Type::Kind::floating || type_.lane_bytes <= 2);
    for (std::size_t lane = 0; lane < type_.lanes && !single_; ++lane) {
        const auto offset = lane * type_.lane_bytes;
        std::vector<std::pair<double, std::size_t>> numbers;
        for (auto at = offset; at < sample_.size(); at += type_.size_bytes()) {
            if (is_hole(at)) continue;
            const double number = lane_number(type_, lane_at(&sample_[at], type_.lane_bytes));
            numbers.emplace_back(std::isnan(number) ? HUGE_VAL : number, at);
        }
        if (numbers.empty()) continue;
        const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
        const double top = most->first;
        const double middle = least->first / 2 + top / 2;
        const auto nearest = *std::ranges::min_element(
            numbers, {}, [&](const auto& number) { return std::abs(number.first - middle); });
        const auto median = numbers.begin() + std::ssize(numbers) / 2;
        std::nth_element(numbers.begin(), median, numbers.end());
        std::memcpy(&found[0].element[offset], &sample_[median->second], type_.lane_bytes);
        std::memcpy(&found[1].element[offset], &sample_[nearest.second], type_.lane_bytes);
        found[0].ceiling = found[0].ceiling && median->first == top && top > 0;
    }
    for (auto& constant : found) {
        std::string text;
        for (std::size_t lane = 0; lane < type_.lanes; ++lane) {
            const auto bits = lane_at(&constant.element[lane * type_.lane_bytes], type_.lane_bytes);
            text += (lane > 0 ? ", " : "") + lane_text(type_, bits);
        }
        constant.name = "the constant " + (type_.lanes > 1 ? "(" + text + ")" : text);
    }
    return found;
}

void StandInExam::add_inputs(std::vector<StandIn>& stand_ins) const {
    const auto buffers = context_.workspace->buffers();
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const bool own = i == check_.buffer;
        const auto& whole = buffers[i].buffer();
        // Of an input of the same structs, the same field stands in.
        const auto part =
            own || (check_.field && whole.type == check_.field->element) ? check_ : Check();
        const auto input = checked_buffer(whole, part);
        if (!is_input(input.role) || input.type.layout || input.type.kind != type_.kind ||
            input.type.lane_bytes != type_.lane_bytes || input.size_bytes() < size_bytes()) {
            continue;
        }
        // A reduction may well equal its input's first value, or its input's sum.
        if (single_ && !own &&
            (check_.compare == Check::Compare::sum || input.size_bytes() > size_bytes())) {
            continue;
        }
        stand_ins.push_back({.name = own ? "its first contents" : "the input " + input.name,
                             .memory = context_.workspace->original(i, part),
                             .first_contents = own});
    }
}

/// An input that fails in only a few places shows that most of an update is below the tolerance.
bool StandInExam::is_seen(const StandIn& stand_in, std::int64_t failed,
                          std::int64_t differing) const {
    return failed > check_.mismatches && (stand_in.memory == nullptr || 4 * failed >= differing);
}

bool StandInExam::is_plainly_wrong(const StandIn& stand_in) const {
    if (check_.compare == Check::Compare::sum) return false;
    const auto widest = output_.margin(check_).at_least(output_.rounding.times(clearance));
    if (is_any_order(stand_in)) {
        // Sums spare the sorting.
        auto tolerance = plain(widest);
        tolerance.atol *= static_cast<double>(check_.count);
        return compare_sums(tolerance, stand_in.memory->map(size_bytes()).bytes(),
                            output_.values->map(size_bytes()).bytes())
                   .failed > 0;
    }
    auto got = stand_in.memory != nullptr ? read_sample(*stand_in.memory, type_, check_.count)
                                          : repeated(stand_in.element, sample_.size());
    for (std::size_t at = 0; at < got.size(); at += type_.lane_bytes) {
        if (is_hole(at)) std::memcpy(&got[at], &sample_[at], type_.lane_bytes);
    }
    const auto differing = compare_each(plain({}), got, sample_).failed;
    const bool nearly_all = std::cmp_less(20 * differing * type_.lane_bytes, got.size());
    if (stand_in.ceiling && nearly_all) return false;
    return is_seen(stand_in, compare_each(plain(widest), got, sample_).failed, differing);
}

/// Counts the holes, and puts a constant in the output's own buffer.
void StandInExam::lay_out(const StandIn& stand_in) {
    const auto lane_bytes = type_.lane_bytes;
    if (output_.holes) {
        own_memory().fill(size_bytes(), poison_bits(Poison::first, lane_bytes), lane_bytes);
        holes_ = value_count() - context_
                                     .compare({.type = type_, .same_bits = true}, own_memory(),
                                              *output_.values, check_.count)
                                     .failed;
    }
    if (stand_in.memory != nullptr) return;
    if (type_.lanes == 1) {
        own_memory().fill(size_bytes(), lane_at(stand_in.element.data(), lane_bytes), lane_bytes);
    } else {
        own_memory().write(0, repeated(stand_in.element, size_bytes()));
    }
}

/// How many of the written values the stand-in gets wrong.
std::int64_t StandInExam::failures(const StandIn& stand_in, const Margin& margin) const {
    const auto& got = stand_in.memory != nullptr ? *stand_in.memory : own_memory();
    if (check_.compare == Check::Compare::sum || is_any_order(stand_in)) {
        return compare_as(check_.compare, output_.tolerance(margin, Poison::first),
                          got.map(size_bytes()).bytes(), output_.values->map(size_bytes()).bytes())
            .failed;
    }
    const auto failed = context_.compare(plain(margin), got, *output_.values, check_.count).failed;
    return std::max<std::int64_t>(failed - holes_, 0);
}

std::string StandInExam::examine(const StandIn& stand_in) {
    lay_out(stand_in);
    // As when a reduction leaves its one value at the start of a longer buffer.
    if (holes_ > 0 && value_count() - holes_ <= few_values) return {};
    const auto& name = output_.buffer.name;
    const auto differing = failures(stand_in, {});
    output_.is_stand_in = differing == 0;
    if (differing == 0) return doubt_if_equal(stand_in);
    const auto passes = fmt::format("{} would pass as {}", stand_in.name, name);
    if (differing <= check_.mismatches) {
        return fmt::format("{}, with the {} `mismatches` that it allows. Allow fewer", passes,
                           check_.mismatches);
    }
    if (stand_in.ceiling && input_size_ > few_values && 100 * differing <= value_count() - holes_) {
        return fmt::format(
            "{} in all but {} of its values. Give the inputs a `range` in which {} does not "
            "saturate",
            passes, differing, name);
    }

    if (type_.kind == Type::Kind::floating) {
        // Right Configs differ by some units in the last place, and by more after a long sum.
        const double terms = static_cast<double>(input_size_) / static_cast<double>(check_.count);
        const double least_rtol =
            epsilon_of(type_) * std::max(type_.lane_bytes == 2 ? 2.0 : 8.0, std::sqrt(terms));
        // Leaving the work out must never be put down to rounding.
        auto& rounding = output_.rounding;
        while (rounding.rtol > least_rtol &&
               !is_seen(stand_in, failures(stand_in, rounding.times(clearance)), differing)) {
            rounding = rounding.times(0.5);
        }
        if (tighten(stand_in, differing, least_rtol)) return {};
    }
    const auto margin = output_.margin(check_);
    if (failures(stand_in, margin) > check_.mismatches) return {};
    return fmt::format(
        "{}, within atol = {:.2g} and rtol = {:.2g}. {}", passes, margin.atol, margin.rtol,
        check_.default_atol && check_.default_rtol
            ? "Give the inputs and scalars values with which the result differs more from it"
            : "Lower these, or give the inputs and scalars values with which the result differs "
              "more from it");
}

/// Whether the stand-in now fails clearly. If it cannot be made to, nothing is changed.
bool StandInExam::tighten(const StandIn& stand_in, std::int64_t differing, double least_rtol) {
    const double before = output_.tightening;
    const auto failures_at = [&](double tightening) {
        output_.tightening = tightening;
        const auto margin = output_.margin(check_);
        output_.tightening = before;
        return failures(stand_in, margin);
    };
    if (is_seen(stand_in, failures_at(before), differing)) return true;
    if (!check_.default_atol && !check_.default_rtol) return false;

    // The reference's own two runs must still agree.
    const double usual = output_.magnitudes.median;
    if (usual > 0) least_rtol = std::max(least_rtol, 4 * output_.last.error / usual);
    const double least = least_rtol / (check_.default_rtol ? check_.rtol : 10 * check_.atol);
    const auto fails_often = [&](double tightening, int one_in) {
        const auto failed = failures_at(tightening);
        return failed > check_.mismatches && one_in * failed >= differing;
    };
    if (least >= before || !fails_often(least, 4)) return false;
    double tightening = before / 2;
    while (tightening > least && !fails_often(tightening, 2)) tightening /= 2;
    output_.tightening = std::max(tightening / clearance, least);
    output_.tightened_for = stand_in.name;
    return true;
}

/// The expected values are the stand-in's, which is as it should be for a copy or a fill.
std::string StandInExam::doubt_if_equal(const StandIn& stand_in) const {
    if (single_) return {};
    const auto& name = output_.buffer.name;
    const auto passes = fmt::format("{} would pass as {}", stand_in.name, name);
    if (is_any_order(stand_in) &&
        context_.compare(plain({}), *stand_in.memory, *output_.values, check_.count).failed > 0) {
        return passes + ", since `compare = \"sorted\"` allows any order. Compare \"each\" instead";
    }
    const bool confirmed = output_.from_file || context_.run_reference;
    if (confirmed && (stand_in.memory != nullptr || is_fill(stand_in))) return {};
    if (stand_in.first_contents) {
        return fmt::format(
            "{}. Choose inputs that change {}, or give it the role \"in\" if it is only read",
            passes, name);
    }
    auto advice = fmt::format(
        "{}. Give the inputs a `range` in which {} {}", passes, name,
        stand_in.memory != nullptr ? "differs from it" : "varies and does not saturate");
    if (confirmed) return advice;
    return fmt::format("{}, or if it is meant to be a {}, confirm that with a [[reference]] launch",
                       advice, stand_in.memory != nullptr ? "copy" : "fill");
}

/// Whether the output is this constant whatever the inputs are, and not because it saturates.
bool StandInExam::is_fill(const StandIn& constant) const {
    if (input_size_ <= few_values) return true;
    if (output_.from_file) {
        const auto bits = 8 * type_.lane_bytes - (type_.kind == Type::Kind::signed_integer ? 1 : 0);
        return type_.kind == Type::Kind::floating || bits > 16 ||
               lane_at(constant.element.data(), type_.lane_bytes) != (1U << bits) - 1;
    }
    auto& workspace = *context_.workspace;
    workspace.restore(Role::inout);
    workspace.poison(Role::out, Poison::first);
    for (const auto& guarded : workspace.buffers()) {
        const auto& input = guarded.buffer();
        // Wider integers may be indices or a loop's step, and a short buffer may hold the value.
        const bool data = input.type.kind == Type::Kind::floating ||
                          (input.type.lane_bytes <= 2 && !input.type.layout);
        if (is_input(input.role) && data && input.size > few_values) {
            guarded.memory().fill(input.size_bytes(), 0, 1);
        }
    }
    context_.run_reference();
    workspace.restore(Role::in);
    return context_.compare(plain({}), own_memory(), *output_.values, check_.count).failed == 0;
}

}  // namespace

std::string try_stand_ins(ExpectedOutput& output, const StandInContext& context) {
    return output.check.count == 0 ? "" : StandInExam(output, context).run();
}

}  // namespace ktune
