#include "tuner/trial/expectation.hpp"

#include <algorithm>
#include <cstring>

#include "tuner/trial/evidence.hpp"

namespace ktune {

Expectation::Expectation(Backend& backend, Workspace& workspace, std::span<const Check> checks)
    : backend_(&backend), workspace_(&workspace), comparer_(backend.make_comparer()) {
    for (const auto& check : checks) outputs_.push_back({.check = check});
}

const Buffer& Expectation::buffer_of(const Output& output) const {
    return workspace_->buffers()[output.check.buffer].buffer();
}

bool Expectation::is_complete() const {
    return std::ranges::all_of(outputs_, [](const auto& output) { return !!output.values; });
}

void Expectation::upload(Output& output, std::span<const std::byte> content) {
    output.values = backend_->allocate(content.size(), buffer_of(output).name);
    output.values->write(0, content);
}

/// The default `atol` would let anything pass for values that are all tiny, so it shrinks with
/// them.
void Expectation::find_scale(Output& output) const {
    constexpr double tiny = 0.01;
    constexpr std::int64_t glance = 1024;
    const auto& type = buffer_of(output).type;
    if (type.kind != Type::Kind::floating || output.check.count == 0) return;
    const auto largest_of = [&](std::int64_t count) {
        const auto values = output.values->map(count * type.size_bytes());
        return largest_value(type, values.bytes());
    };
    if (largest_of(std::min(glance, output.check.count)) >= tiny) return;
    output.scale = largest_of(output.check.count);
    if (output.scale) output.scale = *output.scale > 0 ? std::min(*output.scale / tiny, 1.0) : 1;
}

void Expectation::take_file(std::size_t buffer, const Fill& fill) {
    for (auto& output : outputs_) {
        if (output.check.buffer != buffer) continue;
        const auto content = allocate_on_host(buffer_of(output).size_bytes());
        fill(content.bytes());
        upload(output, content.bytes());
        find_scale(output);
    }
}

void Expectation::take_host(HostFunction reference, const Problem& problem) {
    auto copy = workspace_->copy_to_host(problem);
    copy.data.allow = [this](const std::string& name, double atol) {
        for (auto& output : outputs_) {
            if (buffer_of(output).name == name) output.more_atol += atol;
        }
    };
    reference(copy.data);
    for (auto& output : outputs_) {
        if (output.values) continue;
        const auto& buffer = buffer_of(output);
        const auto content = copy.data.buffers.at(buffer.name);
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
        if (const auto fault = judge_inputs()) throw Error(fault->evidence);
    };
    workspace_->bind(reference);
    workspace_->poison(Role::scratch, Poison::first);
    run(Poison::first);

    std::vector<Output*> taken;
    for (auto& output : outputs_) {
        if (output.values) continue;
        const auto& buffer = buffer_of(output);
        output.values = backend_->allocate(buffer.size_bytes(), buffer.name);
        output.values->copy_from(workspace_->buffers()[output.check.buffer].memory(),
                                 buffer.size_bytes());
        output.holes = buffer.role == Role::out;
        find_scale(output);
        taken.push_back(&output);
    }

    // A value that holds the first poison after one run and the second after the other is a hole.
    run(Poison::second);
    for (auto* output : taken) {
        if (const auto fault = judge_output(*output, output->check, Poison::second)) {
            throw Error("its second run disagrees with its first: " + fault->evidence);
        }
        output->holes = output->last.holes > 0;
    }
    if (std::ranges::none_of(taken, [this](auto* output) { return was_written(*output); })) {
        throw Error(
            "it writes nothing, or leaves the outputs as they began. Is the order of `args` right? "
            "A kernel that adds to a buffer needs `clear = true` or the role \"inout\" there");
    }
    if (std::ranges::none_of(outputs_, [](const auto& output) { return !!output.scale; })) {
        throw Error(
            "all its values are NaN or infinite, which checks nothing. Does it read an \"out\" or "
            "\"scratch\" buffer before writing it, or do the inputs need another `range`?");
    }
}

bool Expectation::was_written(const Output& output) {
    const auto& buffer = buffer_of(output);
    const auto count = output.check.count;
    if (buffer.clear && count > 0) {
        // Zeros may be the right result, but then a Config that does nothing would pass.
        const auto values = output.values->map(count * buffer.type.size_bytes());
        return std::ranges::any_of(values.bytes(), [](auto byte) { return byte != std::byte{}; });
    }
    if (buffer.role == Role::out) {
        return count == 0 || std::cmp_less(output.last.holes, count * buffer.type.lanes);
    }
    // So few values may rightly stay as they were, as when a sort finds its keys in order.
    constexpr std::int64_t few = 8;
    return count <= few || compare({.type = buffer.type, .same_bits = true}, *output.values,
                                   workspace_->original(output.check.buffer), count)
                                   .failed > 0;
}

/// Small buffers are compared on the host, which is sooner than building a kernel for them.
Difference Expectation::compare(const Tolerance& tolerance, const DeviceMemory& got,
                                const DeviceMemory& want, std::int64_t size) {
    const auto size_bytes = size * tolerance.type.size_bytes();
    const std::size_t small_bytes = backend_->device().type == "cpu" ? 8 << 20 : 64 << 10;
    if (size_bytes > small_bytes && !backend_->is_simulator()) {
        return comparer_->compare(tolerance, got, want, size);
    }
    const auto got_values = got.map(size_bytes);
    const auto want_values = want.map(size_bytes);
    return compare_each(tolerance, got_values.bytes(), want_values.bytes());
}

std::optional<Fault> Expectation::judge_inputs() {
    std::optional<Fault> fault;
    if (auto stray = workspace_->stray_write()) fault = {.evidence = *stray, .stray = true};
    const auto buffers = workspace_->buffers();
    for (std::size_t i = 0; i < buffers.size() && !fault; ++i) {
        const auto& buffer = buffers[i].buffer();
        if (buffer.role != Role::in) continue;
        const Tolerance exact{.type = buffer.type, .same_bits = true};
        const auto difference =
            compare(exact, buffers[i].memory(), workspace_->original(i), buffer.size);
        if (difference.failed == 0) continue;
        fault = {describe_difference(buffer.name, Check::Compare::each, exact, difference)};
    }
    if (fault) workspace_->restore(Role::in);
    return fault;
}

std::optional<Fault> Expectation::judge_output(Output& output, const Check& check, Poison poison) {
    const auto& buffer = buffer_of(output);
    const double atol = check.atol * (check.default_atol ? output.scale.value_or(1) : 1);
    const Tolerance tolerance{.type = buffer.type,
                              .atol = atol + output.more_atol,
                              .rtol = check.rtol,
                              .holes = output.holes,
                              .poison = poison_bits(poison, buffer.type.lane_bytes)};
    const auto& got = workspace_->buffers()[check.buffer].memory();
    if (check.compare == Check::Compare::each) {
        output.last = compare(tolerance, got, *output.values, check.count);
    } else {
        // The counts may differ, as when each side leaves one partial sum for each of its groups.
        const auto element_bytes = buffer.type.size_bytes();
        const auto got_values = got.map(check.count * element_bytes);
        const auto want_values = output.values->map(output.check.count * element_bytes);
        output.last = compare_as(check.compare, tolerance, got_values.bytes(), want_values.bytes());
    }
    if (output.last.failed <= check.mismatches) return {};
    constexpr int digest_digits = 3;
    return Fault{
        describe_difference(buffer.name, check.compare, tolerance, output.last),
        describe_difference(buffer.name, check.compare, tolerance, output.last, digest_digits)};
}

std::optional<Fault> Expectation::judge(std::span<const Check> checks, Poison poison) {
    auto fault = judge_inputs();
    for (std::size_t i = 0; i < checks.size() && !fault; ++i) {
        fault = judge_output(outputs_[i], checks[i], poison);
    }
    return fault;
}

double Expectation::relative_error() const {
    double largest = 0;
    for (const auto& output : outputs_) {
        if (output.last.error == 0) continue;
        const auto& type = buffer_of(output).type;
        const auto values = output.values->map(output.check.count * type.size_bytes());
        const double scale = largest_value(type, values.bytes()).value_or(0);
        largest = std::max(largest, output.last.error / (scale > 0 ? scale : 1));
    }
    return largest;
}

}  // namespace ktune
