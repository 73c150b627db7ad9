#include "tuner/trial/kernel_comparer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ktune {

/// The embedded files of this folder, by name.
std::map<std::string, std::string> comparer_texts();

namespace {

/// What compare.cl leaves in `found`.
struct SliceDifference {
    std::uint32_t failed;
    std::uint32_t holes;
    std::uint32_t first_from_end;
    float error;
};

}  // namespace

KernelComparer::KernelComparer(Backend& backend)
    : fp64_(backend.device().fp64),
      found_(backend.allocate(sizeof(SliceDifference), "a comparison")) {}

std::string KernelComparer::source_for(const Type& lane) const {
    const bool floating = lane.kind == Type::Kind::floating;
    return fmt::format(
        "#define bits {}\n#define lane {}\n#define floating {:d}\n#define is_half {:d}\n"
        "#define is_bfloat {:d}\n#define real {}\n{}",
        to_text(Type{Type::Kind::unsigned_integer, lane.lane_bytes}), to_text(lane), floating,
        floating && lane.lane_bytes == 2 && !lane.bfloat, lane.bfloat, fp64_ ? "double" : "float",
        comparer_texts().at("compare.cl"));
}

Difference KernelComparer::compare(const Tolerance& tolerance, const DeviceMemory& got,
                                   const DeviceMemory& want, std::int64_t size) {
    const auto& type = tolerance.type;
    const std::uint32_t flags =
        (tolerance.same_bits ? 1 : 0) | (tolerance.holes ? 2 : 0) | (type.lanes == 3 ? 4 : 0);
    const auto hole = poison_bits(Poison::first, type.lane_bytes);

    // The kernel counts in 32 bits, as only those have atomics everywhere.
    constexpr std::uint64_t slice = std::uint64_t{1} << 30;
    const std::uint64_t values = size * type.size_bytes() / type.lane_bytes;
    Difference difference;
    for (std::uint64_t start = 0; start < values; start += slice) {
        const std::uint32_t count = std::min(slice, values - start);
        found_->fill(sizeof(SliceDifference), 0, 4);
        launch(type.lane(), {&got, &want, start, count, flags, tolerance.poison, hole,
                             tolerance.atol, tolerance.rtol, found_.get()});
        SliceDifference found{};
        found_->read(0, std::as_writable_bytes(std::span(&found, 1)));
        if (difference.failed == 0 && found.failed > 0) {
            difference.first = start + count - found.first_from_end;
        }
        difference.failed += found.failed;
        difference.holes += found.holes;
        difference.error = std::max<double>(difference.error, found.error);
    }
    if (difference.failed > 0) {
        const auto read_lane = [&](const DeviceMemory& memory, std::uint64_t& bits) {
            memory.read(difference.first * type.lane_bytes,
                        {reinterpret_cast<std::byte*>(&bits), type.lane_bytes});
        };
        read_lane(got, difference.got);
        read_lane(want, difference.want);
    }
    return difference;
}

}  // namespace ktune
