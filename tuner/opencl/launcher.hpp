#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tuner/opencl/handle.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/plan/trial.hpp"

namespace ktune {

/// A Plan that is ready to be enqueued again and again. Each launch has a kernel object of its own
/// with its arguments set, so `enqueue` calls the driver once a launch and allocates nothing.
/// One thread may use it at a time.
class Launcher {
public:
    /// `programs` are the Plan's, built. Scalars start at the Plan's values, and buffers unbound.
    /// Throws Error when a kernel is missing or takes other arguments.
    Launcher(Plan plan, std::span<const cl_program> programs);

    [[nodiscard]] const Plan& plan() const { return plan_; }

    [[nodiscard]] Resources resources(cl_device_id device) const;

    /// `index` is a place in the Plan. The caller keeps `memory` alive, and answers for its size.
    void set_buffer(std::size_t index, cl_mem memory);

    /// `value` has the size of the scalar's type.
    void set_scalar(std::size_t index, std::span<const std::byte> value);

    /// Makes and binds the scratch buffers, which then belong to the Launcher.
    void allocate_scratch(cl_context context);

    /// Enqueues the clears and launches in order, on an out-of-order queue too, after the events in
    /// `after`. Where asked, gives the events of the first and the last command.
    void enqueue(cl_command_queue queue, std::span<const cl_event> after = {},
                 Handle<cl_event>* last = nullptr, Handle<cl_event>* first = nullptr) const;

    /// A command is a clear or a launch. A Plan that has neither has one that does nothing.
    [[nodiscard]] std::size_t commands() const;
    void enqueue_command(std::size_t index, cl_command_queue queue, std::span<const cl_event> after,
                         cl_event* event) const;

private:
    struct ArgumentPlace {
        std::size_t launch;
        cl_uint index;
    };

    void prepare_launch(std::size_t index, cl_program program);
    void set_argument(ArgumentPlace place, std::size_t size_bytes, const void* value);

    Plan plan_;
    std::vector<Handle<cl_kernel>> kernels_;
    std::vector<std::vector<ArgumentPlace>> buffer_places_;
    std::vector<std::vector<ArgumentPlace>> scalar_places_;
    std::vector<cl_mem> bound_;
    std::vector<std::size_t> cleared_;
    std::vector<Handle<cl_mem>> scratch_;
    std::vector<Handle<cl_sampler>> samplers_;
};

}  // namespace ktune
