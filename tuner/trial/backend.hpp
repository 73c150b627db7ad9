#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <functional>
#include "tuner/base/error.hpp"
#include "tuner/plan/device.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/plan/trial.hpp"
#include "tuner/trial/comparison.hpp"

/// All that a Trial needs of a GPU API. Commands run in the order in which they are given, and a
/// failure throws Error. What a Backend makes must not outlive it, or meet another Backend.
namespace ktune {

/// The compiler refused a Program. The message is its log.
class BuildError : public Error {
public:
    using Error::Error;
};

/// Owns bytes that the host can reach. `release` frees or unmaps them, unless their start is null.
class HostBytes {
public:
    using Release = std::function<void(std::byte* start)>;

    HostBytes(std::span<std::byte> bytes, Release release)
        : start_(bytes.data(), std::move(release)), size_(bytes.size()) {}

    [[nodiscard]] std::span<std::byte> bytes() const { return {start_.get(), size_}; }

private:
    std::unique_ptr<std::byte, Release> start_;
    std::size_t size_;
};

/// Memory on the device. A command without an offset works on its start, and one on no bytes does
/// nothing.
class DeviceMemory {
public:
    virtual ~DeviceMemory() = default;

    /// These two return before the device is done.
    virtual void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) = 0;
    virtual void copy_from(const DeviceMemory& source, std::size_t size_bytes) = 0;

    virtual void write(std::size_t offset_bytes, std::span<const std::byte> content) = 0;
    virtual void read(std::size_t offset_bytes, std::span<std::byte> content) const = 0;

    /// The content, for the host to read while this memory lives. A CPU device need not copy it.
    [[nodiscard]] virtual HostBytes map(std::size_t size_bytes) const = 0;

    /// A view that a kernel can take as a buffer of its own. It must not outlive this memory.
    [[nodiscard]] virtual std::unique_ptr<DeviceMemory> part(std::size_t offset_bytes,
                                                             std::size_t size_bytes) = 0;
};

/// Runs that are timed from the start of the first command to the end of the last.
class TimedRuns {
public:
    virtual ~TimedRuns() = default;

    /// Above 0. The Backend must have finished the runs.
    [[nodiscard]] virtual double elapsed_us() const = 0;
};

/// A Plan that is built, with its scalars set. All its buffers must be bound before it runs.
class Runnable {
public:
    virtual ~Runnable() = default;

    [[nodiscard]] virtual const Plan& plan() const = 0;

    [[nodiscard]] virtual Resources resources() const { return {}; }

    /// `buffer` is an index into the Plan's buffers. The caller keeps `memory` alive.
    virtual void bind(std::size_t buffer, DeviceMemory& memory) = 0;

    /// Enqueues one run: the Plan's clears, and then its launches.
    virtual void enqueue() = 0;

    /// Enqueues `runs` runs back to back, and times them as one.
    [[nodiscard]] virtual std::unique_ptr<TimedRuns> enqueue_timed(int runs) = 0;

    /// Runs once, waits, and gives the time of each launch in microseconds.
    [[nodiscard]] virtual std::vector<double> time_launches() = 0;
};

/// Compares buffers where they lie, so that only the Difference crosses to the host.
class DeviceComparer {
public:
    virtual ~DeviceComparer() = default;

    /// Compares the first `size` elements, with the result that compare_each would give.
    [[nodiscard]] virtual Difference compare(const Tolerance& tolerance, const DeviceMemory& got,
                                             const DeviceMemory& want, std::int64_t size) = 0;
};

/// One device, open for Trials.
class Backend {
public:
    virtual ~Backend() = default;

    /// What Plans are made for.
    [[nodiscard]] virtual const Device& device() const = 0;

    /// A simulator runs kernels slowly, and finds stray accesses by itself.
    [[nodiscard]] virtual bool is_simulator() const = 0;

    /// Whether the device's own timer is of no use, so that runs are timed by the host's clock.
    [[nodiscard]] virtual bool times_by_host() { return false; }

    /// The most runs that are timed as one.
    [[nodiscard]] virtual int largest_batch() const { return 8; }

    /// The size that the driver reports for the cache of global memory, or 0.
    [[nodiscard]] virtual std::int64_t memory_cache_bytes() const = 0;

    /// At least one byte. `name` is for the messages of failures.
    [[nodiscard]] virtual std::unique_ptr<DeviceMemory> allocate(std::size_t size_bytes,
                                                                 const std::string& name) = 0;

    /// Memory for a Buffer that is an image, which takes twice the room of its pixels. Its commands
    /// see them row after row, and it has no parts. Throws InputError for a format that the device
    /// lacks.
    [[nodiscard]] virtual std::unique_ptr<DeviceMemory> allocate_image(const Buffer& buffer) = 0;

    /// Builds the Plan's programs. Throws BuildError, or Error when a kernel is missing or takes
    /// other arguments.
    [[nodiscard]] virtual std::unique_ptr<Runnable> load(Plan plan) = 0;

    /// Frees the programs that `load` keeps in memory.
    virtual void forget_programs() = 0;

    [[nodiscard]] virtual std::unique_ptr<DeviceComparer> make_comparer() = 0;

    /// Waits for all that was enqueued. Throws Error if the device has faulted.
    virtual void finish() = 0;

    /// Whether the device still takes work. A kernel that faults on a GPU ruins its context.
    [[nodiscard]] virtual bool works() = 0;
};

}  // namespace ktune
