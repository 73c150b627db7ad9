#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ktune {

/// A value to write. An object becomes an inline table, with its keys in the order given.
using TomlValue = nlohmann::ordered_json;

/// Writes the lines of a TOML table, or of a file's top level, in the order of the calls. It quotes
/// whatever needs it. It is written by hand because toml++ writes no comments and sorts the keys.
class TomlWriter {
public:
    /// One line, whatever `text` holds.
    void comment(std::string text);
    void set(const std::string& key, const TomlValue& value);

    /// Adds `table` under `head`, such as `[params]` or `[[launch]]`, unless it is empty. `about`
    /// is a comment above it. The top level's own keys must be set before any table is added.
    void add_table(const std::string& head, const TomlWriter& table, const std::string& about = "");

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_;
};

}  // namespace ktune
