#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "clients/layer/arguments.hpp"
#include "clients/layer/kernels.hpp"

namespace ktune::layer {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// The data around one launch. It only reads the program's memory, and on a queue of its own.
/// Both steps throw Obstacle.
class Recording {
public:
    /// Returns when the event is complete, or throws Obstacle. While a user event is open, it gives
    /// up after `patience`.
    using Await = void (*)(cl_event event, std::chrono::milliseconds patience);

    /// Waits for what the launch waits for, and reads its memory.
    Recording(const Launch& launch, const Site& site, Await await);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

    /// Waits for the launch, reads the memory again, and writes the files.
    void finish(cl_event launched);

private:
    void await_turn(const Launch& launch) const;
    [[nodiscard]] std::string read(std::size_t index) const;
    void reserve(std::uint64_t size_bytes);
    void require_meaning() const;

    const Site& site_;
    Await await_;
    cl_command_queue programs_queue_;
    cl_context context_;
    Owned<cl_command_queue> queue_{nullptr, next().clReleaseCommandQueue};
    capture::LaunchRecord record_;
    std::vector<Given> givens_;
    std::vector<std::string> before_;
    std::uint64_t reserved_bytes_ = 0;  ///< Of the limit; given back unless the files are written.
};

}  // namespace ktune::layer
