#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <string>

#include "tuner/opencl/handle.hpp"
#include "tuner/opencl/program_cache.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {

/// An OpenCL context, an in-order queue that times its commands, and the programs that were used
/// last.
class OpenClBackend final : public Backend {
public:
    explicit OpenClBackend(cl_device_id id, ProgramCache cache = {});

    /// Makes Plans for `device`, which need not be what `id` is: a CPU can run a GPU's Configs.
    OpenClBackend(cl_device_id id, Device device, ProgramCache cache = {});

    [[nodiscard]] cl_device_id id() const { return id_; }
    [[nodiscard]] cl_context context() const { return context_.get(); }
    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

    /// Throws BuildError.
    [[nodiscard]] Handle<cl_program> build(const Program& program);

    /// Builds a Program into the cache on disk, where another process finds it.
    void build_ahead(const Program& program);

    [[nodiscard]] const Device& device() const override { return device_; }
    [[nodiscard]] bool is_simulator() const override { return is_simulator_; }
    [[nodiscard]] bool times_by_host() override;
    [[nodiscard]] std::int64_t memory_cache_bytes() const override;
    [[nodiscard]] std::unique_ptr<DeviceMemory> allocate(std::size_t size_bytes,
                                                         const std::string& name) override;
    [[nodiscard]] std::unique_ptr<DeviceMemory> allocate_image(const Buffer& buffer) override;
    [[nodiscard]] std::unique_ptr<Runnable> load(Plan plan) override;
    void forget_programs() override { recent_.clear(); }
    [[nodiscard]] std::unique_ptr<DeviceComparer> make_comparer() override;
    void finish() override;
    [[nodiscard]] bool works() override;

private:
    cl_device_id id_;
    Device device_;
    bool is_simulator_;
    ProgramCache cache_;
    Handle<cl_context> context_;
    Handle<cl_command_queue> queue_;
    std::optional<bool> times_by_host_;  ///< Found out when it is first asked for.
    std::list<std::pair<Program, Handle<cl_program>>> recent_;  ///< The newest first.
};

/// The buffer behind memory that an OpenClBackend made. For an image it is a copy of the
/// pixels, which is only to be read.
[[nodiscard]] cl_mem handle_of(const DeviceMemory& memory);

}  // namespace ktune
