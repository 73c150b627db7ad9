#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "tuner/plan/host.hpp"
#include "tuner/spec/fixture.hpp"
#include "tuner/trial/memory.hpp"
#include "tuner/trial/stage.hpp"

namespace ktune {

/// Host memory that is not cleared, and in huge pages where it is large: first touching its pages
/// would otherwise take longer than filling them.
class HostBytes {
public:
    explicit HostBytes(std::size_t size);

    [[nodiscard]] std::span<std::byte> get() const { return {start_.get(), size_}; }

private:
    std::unique_ptr<std::byte, void (*)(void*)> start_;
    std::size_t size_;
};

/// The inputs on the host, beside outputs that hold the first poison, or zeros if they are cleared.
struct HostCopy {
    HostData data;
    std::vector<HostBytes> storage;
};

/// The buffers of one Problem on the device, with a second copy of each input to restore it from.
class Workspace {
public:
    /// `plan` is any Plan of the Problem. Fills the inputs and runs the set-up launches.
    Workspace(Context& context, const Plan& plan, const Fixture& fixture,
              const StageListener& entered);

    /// In the Plan's order.
    [[nodiscard]] std::span<GuardedBuffer> buffers() { return buffers_; }

    /// What an `in` or `inout` buffer holds before a run.
    [[nodiscard]] cl_mem original(std::size_t index) const { return originals_[index].get(); }

    /// Gives the Launcher all its buffers, with scratch at its Plan's sizes. Only the one that was
    /// bound last may be enqueued.
    void bind(Launcher& launcher);

    /// Enqueues the copies that restore the buffers of that role.
    void restore(Role role);

    void poison(Role role, Poison poison);

    /// Where a kernel has written outside any buffer, if one has.
    [[nodiscard]] std::optional<std::string> stray_write();

    [[nodiscard]] HostCopy copy_to_host(const Problem& problem) const;

private:
    void set_up(const Plan& setup, const StageListener& entered);

    Context* context_;
    std::vector<Scalar> scalars_;
    std::vector<GuardedBuffer> buffers_;
    std::vector<Handle<cl_mem>> originals_;
};

[[nodiscard]] inline bool is_input(const Buffer& buffer) {
    return buffer.role == Role::in || buffer.role == Role::inout;
}

[[nodiscard]] inline bool is_output(const Buffer& buffer) {
    return buffer.role == Role::out || buffer.role == Role::inout;
}

}  // namespace ktune
