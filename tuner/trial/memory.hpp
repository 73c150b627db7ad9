#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/opencl/context.hpp"

namespace ktune {

/// What stands in memory that a kernel must write before it reads. There are two, so that a value
/// which happens to equal one is not taken for unwritten. As floats, the first is a NaN and the
/// second is finite, because `fmax` and comparisons pass over a NaN.
enum class Poison { first, second };

[[nodiscard]] std::uint64_t poison_bits(Poison poison, std::size_t lane_bytes);

/// Commands on a whole memory object, or its start. All but `read_memory` and `write_memory` return
/// before the device is done.
void fill_memory(const Context& context, cl_mem memory, std::size_t size_bytes, std::uint64_t lane,
                 std::size_t lane_bytes);
void copy_memory(const Context& context, cl_mem from, cl_mem to, std::size_t size_bytes);
void write_memory(const Context& context, cl_mem memory, std::span<const std::byte> content);
void read_memory(const Context& context, cl_mem memory, std::span<std::byte> content,
                 std::size_t offset_bytes = 0);

/// The start of a memory object, where the host can read it. On a CPU device nothing is copied.
class MappedMemory {
public:
    MappedMemory(const Context& context, cl_mem memory, std::size_t size_bytes);
    MappedMemory(const MappedMemory&) = delete;
    MappedMemory& operator=(const MappedMemory&) = delete;
    ~MappedMemory();

    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

private:
    cl_command_queue queue_;
    cl_mem memory_;
    std::span<std::byte> bytes_;
};

/// A Buffer on the device, between two zones that no kernel may write.
class GuardedBuffer {
public:
    /// `place` gives each buffer of a Plan zones of its own pattern, so that a copy from past the
    /// end of one to past the end of another shows.
    GuardedBuffer(const Context& context, Buffer buffer, std::size_t place);

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    [[nodiscard]] cl_mem get() const { return inner_ ? inner_.get() : whole_.get(); }

    /// The content is lost. Memory is allocated only to grow.
    void resize(std::int64_t size);

    /// Where a kernel has written outside the buffer, if one has. The zones are then mended.
    [[nodiscard]] std::optional<std::string> stray_write();

private:
    void arrange();
    void write_zones();

    const Context* context_;
    Buffer buffer_;
    std::vector<std::byte> zone_;  ///< What each zone holds; empty where there is no room for any.
    std::size_t place_;
    std::size_t capacity_bytes_ = 0;
    Handle<cl_mem> whole_;
    Handle<cl_mem> inner_;
};

}  // namespace ktune
