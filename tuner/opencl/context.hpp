#pragma once

#include <cstddef>
#include <list>
#include <string>

#include "tuner/opencl/handle.hpp"
#include "tuner/opencl/launcher.hpp"
#include "tuner/opencl/program_cache.hpp"
#include "tuner/plan/device.hpp"

namespace ktune {

/// One device, open for Trials: a context, an in-order queue that times its commands, and the
/// programs that were used last.
class Context {
public:
    explicit Context(cl_device_id id, ProgramCache cache = {});

    /// Makes Plans for `device`, which need not be what `id` is: a CPU can run a GPU's Configs.
    Context(cl_device_id id, Device device, ProgramCache cache = {});

    [[nodiscard]] cl_device_id id() const { return id_; }
    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] cl_context get() const { return context_.get(); }
    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

    /// Oclgrind, which runs kernels slowly and finds stray accesses by itself.
    [[nodiscard]] bool is_simulator() const { return device_.identity.platform == "Oclgrind"; }

    /// Throws BuildError.
    [[nodiscard]] Handle<cl_program> build(const Program& program);

    /// Builds the Plan's programs. Throws BuildError, or Error as Launcher does.
    [[nodiscard]] Launcher load(Plan plan);

    void forget_programs() { recent_.clear(); }

    /// Plain memory of at least one byte. `name` is for the message of a failure.
    [[nodiscard]] Handle<cl_mem> allocate(std::size_t size_bytes, const std::string& name) const;

    /// Waits for all that was enqueued. Throws Error if the device has faulted.
    void finish() const;

    /// Whether the device still takes work. A kernel that faults on a GPU ruins its context.
    [[nodiscard]] bool works() const;

private:
    cl_device_id id_;
    Device device_;
    ProgramCache cache_;
    Handle<cl_context> context_;
    Handle<cl_command_queue> queue_;
    std::list<std::pair<Program, Handle<cl_program>>> recent_;  ///< The newest first.
};

}  // namespace ktune
