#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ktune {

/// A text file's bytes as valid UTF-8, with `\n` for each line end and no byte-order mark.
[[nodiscard]] std::string plain_text(std::string_view bytes);

[[nodiscard]] std::string first_line(std::string_view text);

/// Without the blanks and NULs at either end.
[[nodiscard]] std::string without_padding(std::string_view text);

/// Base64 on one line.
[[nodiscard]] std::string to_base64(std::string_view bytes);

/// The bytes, or nothing unless `text` is padded base64 on one line.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace ktune
