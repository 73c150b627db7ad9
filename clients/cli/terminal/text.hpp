#pragma once

#include <string>
#include <string_view>

#include "service/protocol/messages.hpp"

/// Figures and the protocol's objects, as a person reads them.
namespace ktune::cli {

/// Three digits, or all the whole ones: `0.0712`, `7.10`, `3,051`.
[[nodiscard]] std::string figure_text(double figure);

/// `1,048,576`, and `2.5e+13` past a million million.
[[nodiscard]] std::string count_text(double count);

/// `1 Trial`, `144 Trials`
[[nodiscard]] std::string count_text(double count, std::string_view noun);

/// A kernel's time: `7.10 µs`, `12.3 ms`, `1.50 s`.
[[nodiscard]] std::string time_text(double time_us);

/// A wait: `0.4 s`, `12 s`, `3 min 05 s`, `2 h 10 min`, `3 d 4 h`.
[[nodiscard]] std::string duration_text(double seconds);

/// `43.1%`
[[nodiscard]] std::string share_text(double share);

/// A global or local size: `1920x1080`, or `driver's` for null.
[[nodiscard]] std::string sides_text(const Json& sides);

/// `48 KiB`, `79.2 GiB`
[[nodiscard]] std::string bytes_text(double bytes);

/// `3,051 GB/s`, or `41.2 GFLOP/s` where there are over ten flops to a byte; or nothing.
[[nodiscard]] std::string rate_text(const Json& metrics, double time_us);

/// A Problem or a Config: `tpb=256 vpt=8`.
[[nodiscard]] std::string values_text(const Json& values);

/// On a terminal a long Config is told by what differs from the default: `default but tpb=64`. It
/// is whole with `--wide`, and where `by_default` is null.
[[nodiscard]] std::string config_text(const Json& config, const Json& by_default);

/// The `config` of an Answer or of a Job's result, beside its `default_config` if it has one.
[[nodiscard]] std::string config_text(const Json& answer);

/// The `kernel` and `problem` of an Answer or a Job: `reduce dtype=float n=8192`.
[[nodiscard]] std::string subject_text(const Json& answer);

/// The name in a device's identity.
[[nodiscard]] std::string device_text(const Json& device);

/// Trials by status: `140 ok, 4 wrong`.
[[nodiscard]] std::string counts_text(const Json& counts);

/// Why a Job failed, or nothing.
[[nodiscard]] std::string error_text(const Json& job);

/// One word for a POSIX shell, quoted if it has to be.
[[nodiscard]] std::string shell_word(std::string_view text);

/// Whether an object has this field, and it is not null.
[[nodiscard]] bool has_field(const Json& object, const char* field);

}  // namespace ktune::cli
