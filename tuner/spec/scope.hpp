#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tuner/spec/body.hpp"

namespace ktune {

/// The values of a Spec's variables, with which its formulas are worked out. A formula that fails
/// throws SpecError, with its place and the values that it read. Private to this room.
class SpecScope {
public:
    explicit SpecScope(const Spec& spec);
    SpecScope(const Spec& spec, const Problem& problem, const Device& device);
    SpecScope(const Spec& spec, const Problem& problem, const Device& device, const Config& config);

    SpecScope(const SpecScope& other) : SpecScope(other.body_, other.values_) {}
    SpecScope& operator=(const SpecScope&) = delete;
    ~SpecScope() = default;

    void set(std::size_t slot, Value value) { values_[slot] = std::move(value); }

    [[nodiscard]] const SpecBody& body() const { return *body_; }
    [[nodiscard]] Slots slots() const { return slots_; }
    [[nodiscard]] std::vector<Value> release() && { return std::move(values_); }

    [[nodiscard]] Value value(const Formula& formula) const;
    [[nodiscard]] double number(const Formula& formula) const;
    [[nodiscard]] Type type(const Formula& formula) const;

    /// An image's is that of a pixel.
    [[nodiscard]] Type element_type(const BufferEntry& entry) const;

    /// A whole number from 0.
    [[nodiscard]] std::int64_t count(const Formula& formula) const;

    /// True where there is no formula.
    [[nodiscard]] bool holds(const std::optional<Formula>& formula) const {
        return !formula || value(*formula).truth();
    }

    /// Its type and size. Throws InputError (`too_large`) if its bytes cannot be counted.
    [[nodiscard]] Buffer buffer(const BufferEntry& entry) const;

    [[noreturn]] void fail(const Formula& formula, const std::string& cause) const;

    /// Runs `work`, and reports an InputError from it as a failure of `formula`.
    template <class Work>
    auto on_behalf_of(const Formula& formula, const Work& work) const {
        try {
            return work();
        } catch (const InputError& error) {
            fail(formula, error.what());
        }
    }

private:
    SpecScope(std::shared_ptr<const SpecBody> body, std::vector<Value> values);

    std::shared_ptr<const SpecBody> body_;
    std::vector<Value> values_;
    std::vector<const Value*> slots_;
};

/// The Plan of some launches, with all the Spec's buffers and scalars. Steps that would write a
/// buffer of `kept` are left out.
[[nodiscard]] Plan unroll(SpecScope scope, const std::vector<LaunchEntry>& launches,
                          const Inputs& kept = {});

}  // namespace ktune
