#pragma once

#include <memory>

#include "tests/bench/peers/workload.hpp"
#include "tuner/opencl/launcher.hpp"

namespace ktune {

/// The queue and the buffers that all OpenCL contenders share.
class OpenclMemory : public Memory {
public:
    OpenclMemory(cl_context context, cl_device_id device, const Plan& plan);

    void write(std::size_t place, std::span<const std::byte> content) override;
    void read(std::size_t place, std::span<std::byte> content) override;
    void finish() override;

    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
    [[nodiscard]] cl_mem buffer(std::size_t place) const { return buffers_.at(place).get(); }

    /// Builds a Plan of the same Spec and Problem, and binds these buffers to it.
    [[nodiscard]] Contender contender(std::string name, const Plan& plan);

private:
    cl_context context_;
    cl_device_id device_;
    Handle<cl_command_queue> queue_;
    std::vector<Handle<cl_mem>> buffers_;
};

/// Each gives the contenders that its library has for the Workload, which may be none.
[[nodiscard]] std::vector<Contender> boost_compute_contenders(const Workload& workload,
                                                              OpenclMemory& memory);
[[nodiscard]] std::vector<Contender> clblast_contenders(const Workload& workload,
                                                        OpenclMemory& memory);

}  // namespace ktune
