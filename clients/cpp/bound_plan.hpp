#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/given.hpp"
#include "tuner/opencl/launcher.hpp"
#include "tuner/plan/device.hpp"

namespace ktune {

using Given = GivenAs<cl_mem>;

/// A Plan on the caller's queue, with the caller's arguments, which outlast a change of Plan.
class BoundPlan {
public:
    explicit BoundPlan(cl_command_queue queue);

    [[nodiscard]] Device device() const;

    /// Every Plan must be of the same Spec, and one must be loaded before any call below. If this
    /// throws, the earlier Plan stays.
    void load(Plan plan);

    /// Throws InputError for an unknown name, or a value that does not suit it.
    void set(std::string_view name, const Given& given);

    /// Throws InputError for a buffer that is not set or is too small.
    void enqueue(std::span<const cl_event> after, cl_event* done);

    [[nodiscard]] std::size_t size_bytes(std::string_view buffer) const;

private:
    struct BoundBuffer {
        Handle<cl_mem> handle;
        std::size_t size_bytes = 0;
        std::optional<ImageShape> image;
    };

    [[nodiscard]] cl_program built(const Program& program);
    void set_buffer(std::size_t index, cl_mem memory);
    void require_buffers() const;

    Handle<cl_command_queue> queue_;
    cl_context context_;
    cl_device_id device_;
    bool out_of_order_;
    std::vector<std::pair<Program, Handle<cl_program>>> programs_;
    std::optional<Launcher> launcher_;
    std::vector<BoundBuffer> buffers_;
    std::map<std::size_t, Given> scalars_;
    Handle<cl_event> scratch_free_;  ///< On an out-of-order queue, the end of the last launch.
};

}  // namespace ktune
