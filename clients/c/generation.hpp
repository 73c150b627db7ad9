#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "service/protocol/generation.hpp"

namespace ktune {

/// A daemon's generation counter, plus the changes that the client has noticed by itself. `read`
/// may be called by any thread at any time; the rest need a lock.
class Generation {
public:
    explicit Generation(std::filesystem::path path) : path_(std::move(path)) {}
    Generation(const Generation&) = delete;
    Generation& operator=(const Generation&) = delete;

    /// Differs from all earlier values once an Answer may have changed. Makes no system call.
    [[nodiscard]] std::uint64_t read() const {
        const auto* counter = counter_.load(std::memory_order_acquire);
        const auto shared = counter == nullptr ? 0 : __atomic_load_n(counter, __ATOMIC_ACQUIRE);
        return shared + noticed_.load(std::memory_order_acquire);
    }

    void raise() { ++noticed_; }

    /// Attaches the shared counter that the file names. Where that cannot be had, as in a
    /// container, it raises the generation if the file has changed. Returns whether the file holds
    /// a counter.
    bool follow_file();

    [[nodiscard]] bool mapped() const { return counter_ != nullptr; }

private:
    [[nodiscard]] const std::uint64_t* shared_counter(const GenerationRecord& record);

    std::filesystem::path path_;
    std::atomic<const std::uint64_t*> counter_ = nullptr;
    std::atomic<std::uint64_t> noticed_ = 0;
    std::vector<AttachedGeneration>
        attached_;  ///< Earlier ones stay, as a thread may be reading them.
    GenerationRecord followed_;
};

}  // namespace ktune
