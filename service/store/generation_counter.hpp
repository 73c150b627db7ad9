#pragma once

#include <filesystem>
#include <mutex>

#include "service/home/log.hpp"
#include "service/protocol/generation.hpp"
#include "service/protocol/location.hpp"
#include "tuner/base/descriptor.hpp"

namespace ktune::service {

/// Tells running programs that an Answer may have changed. Any thread may use it.
class GenerationCounter {
public:
    /// Takes over the shared memory of the home's last daemon, if a program still has it attached.
    GenerationCounter(const Home& home, Log& log);

    void raise();

    /// Writes the file again if somebody else has changed it.
    void mend();

private:
    [[nodiscard]] GenerationRecord read_file() const;

    std::filesystem::path path_;
    Log& log_;
    Descriptor file_;
    AttachedGeneration shared_{nullptr, nullptr};
    std::mutex mutex_;
    GenerationRecord record_;
    bool written_ = true;  ///< The last write of the file succeeded.
};

}  // namespace ktune::service
