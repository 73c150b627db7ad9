#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tuner/spec/fixture.hpp"

namespace ktune {

using Bytes = std::vector<std::byte>;

/// One Problem of a built-in, with the inputs that every contender gets and the outputs that it
/// must give.
struct Workload {
    std::string kernel;
    Problem problem;
    Plan plan;                    ///< The default Config's, for its buffers and scalars.
    std::vector<Bytes> inputs;    ///< For each buffer of the Plan; empty for `out` and scratch.
    std::vector<Bytes> expected;  ///< Likewise; empty for `in` and scratch.
    std::vector<Check> checks;

    [[nodiscard]] std::size_t size(const std::string& name) const;
    [[nodiscard]] std::string choice(const std::string& name) const;
    [[nodiscard]] const Value& scalar(const std::string& name) const;

    /// A buffer's place in the Plan.
    [[nodiscard]] std::size_t place(const std::string& buffer) const;
};

/// A Workload's buffers, but for scratch, on a device. Transfers block.
class Memory {
public:
    virtual ~Memory() = default;

    virtual void write(std::size_t place, std::span<const std::byte> content) = 0;
    virtual void read(std::size_t place, std::span<std::byte> content) = 0;

    /// Waits for all that was enqueued.
    virtual void finish() = 0;
};

/// One way of computing a Workload.
struct Contender {
    std::string name;
    Memory* memory = nullptr;
    std::function<void()> enqueue;
};

/// Fills `inputs`. `setup` runs the Fixture's set-up launches.
void make_inputs(Workload& workload, const Fixture& fixture, const Contender& setup);

/// Fills `expected` from the inputs, by the built-in's host reference.
void compute_expected(Workload& workload);

/// Runs the contender once on fresh inputs and poisoned outputs. Returns what is wrong with its
/// result, or nothing.
[[nodiscard]] std::string find_fault(const Contender& contender, const Workload& workload);

struct RaceTime {
    double median_us = 0;
    double least_us = 0;
};

/// The time of one call of each: the wall clock around a batch of calls and a finish, after a
/// warm-up. They take turns for `rounds` rounds.
[[nodiscard]] std::vector<RaceTime> race(std::span<const Contender> contenders, int rounds);

}  // namespace ktune
