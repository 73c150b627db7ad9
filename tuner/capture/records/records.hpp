#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

/// What `ktune` tells the layer, and the files in which the layer answers. Both are of one build,
/// so none of this is a public format.
namespace ktune::capture {

/// The variable that holds the Settings. Without it the layer does nothing.
inline constexpr const char* settings_variable = "KTUNE_LAYER";

struct Settings {
    bool captures = false;  ///< Otherwise it applies Answers.
    bool counts = false;    ///< Launches get rows in the tally.
    bool rebuilds = false;  ///< A binary whose source is not known is refused.
    std::string tally;
    /// The user's folder of programs. `KEY/` holds the files below, and `binary-HASH` is a link to
    /// the KEY of the source that gave that binary.
    std::string programs;
    /// Gets a folder for each captured row of the tally, named by its index. That holds `N.before`
    /// for each Memory, `N.after` if it changed, and last of all the LaunchRecord.
    std::string launches;
    std::set<std::string> kernels;  ///< If any, only these are captured.
    std::uint64_t skip = 0;
    std::uint64_t most_bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, captures, counts, rebuilds, tally, programs, launches,
                                   kernels, skip, most_bytes)

inline constexpr const char* source_file = "source";
inline constexpr const char* options_file = "options";    ///< One a line, less each `-I`.
inline constexpr const char* include_folder = "include";  ///< Flat; `#include` lines are adjusted.
inline constexpr const char* launch_file = "launch.json";

/// The parts of a local size, as params. `exec` applies a Config only if it has no others.
inline constexpr std::array<const char*, 3> local_params{"local_x", "local_y", "local_z"};

/// A buffer or an image. The words here and in a Sampler are those of a Spec.
struct Memory {
    std::uint64_t size_bytes = 0;
    std::vector<std::uint64_t> image;  ///< Its extents; none for a buffer.
    std::string channels;
    std::string channel_type;
    bool changed = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, size_bytes, image, channels, channel_type, changed)

struct Sampler {
    std::string address;
    std::string filter;
    bool normalized = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampler, address, filter, normalized)

struct Argument {
    /// `room` has a size and no value: local memory, or a null buffer.
    enum class Kind { value, room, memory, sampler };

    Kind kind = Kind::value;
    std::vector<std::uint8_t> bytes;  ///< Of a value.
    std::uint64_t size_bytes = 0;     ///< Of a room.
    std::size_t memory = 0;           ///< The index of its Memory, which arguments may share.
    Sampler sampler;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, kind, bytes, size_bytes, memory, sampler)

struct LaunchRecord {
    std::string program;    ///< Its KEY.
    nlohmann::json device;  ///< A DeviceIdentity.
    std::vector<std::uint64_t> offset;
    std::vector<Argument> arguments;
    std::vector<Memory> memories;
    bool requires_local = false;  ///< The kernel has `reqd_work_group_size`.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRecord, program, device, offset, arguments, memories,
                                   requires_local)

}  // namespace ktune::capture
