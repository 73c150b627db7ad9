#pragma once

#include <array>
#include <cstdint>
#include <memory>

/// The generation counter is kept twice. A program that maps a file dies of SIGBUS if the file is
/// truncated, so libktune reads it in System V shared memory, whose size nobody can change. That
/// memory also outlasts the daemon and its home for as long as one program has it attached.
namespace ktune {

/// The content of `SOCKET.generation`. Release 0.1.0 knows its first field alone.
struct GenerationRecord {
    std::uint64_t count = 0;  ///< Never ahead of the one in shared memory.
    std::uint64_t token = 0;
    std::int64_t segment = -1;  ///< For `shmat`; -1 if there is none.

    friend bool operator==(const GenerationRecord&, const GenerationRecord&) = default;
};

struct SharedGeneration {
    std::uint64_t count;
    std::uint64_t token;  ///< Random, since the segment's number may mean another in a container.
    std::array<char, 32> socket_hash;  ///< By which the home's next daemon finds it.
};

using AttachedGeneration = std::unique_ptr<SharedGeneration, int (*)(const void*)>;

/// Null if there is no such segment, or it has another size. `flags` are those of `shmat`.
[[nodiscard]] AttachedGeneration attach_generation(int segment, int flags);

}  // namespace ktune
