#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tuner/plan/json.hpp"

namespace ktune {

/// A value in a file, still as text. Parsed values take ten to thirty times the memory of their
/// text, so the long lists of a file are parsed an item at a time.
class JsonPart {
public:
    /// The document in a plain or gzipped file. Python's `NaN` and `Infinity` become null. A Kernel
    /// Tuner cache that ends too early is closed after its last whole entry, and `cut_off` is set.
    /// The lines of Kernel Launcher's wisdom become the list `wisdom`. Throws InputError with the
    /// line and the column.
    [[nodiscard]] static JsonPart read(const std::filesystem::path& path, bool& cut_off);

    [[nodiscard]] bool is_object() const { return text_.front() == '{'; }
    [[nodiscard]] bool is_array() const { return text_.front() == '['; }

    /// The last member of that name. Nothing if there is none, or this is no object.
    [[nodiscard]] std::optional<JsonPart> find(std::string_view name) const;

    /// Visits the items of a list.
    void each_item(const std::function<void(const JsonPart&)>& visit) const;

    /// Visits an object's members as a parsed one has them: by name, and of equal names the last.
    void each_member(
        const std::function<void(const std::string& name, const JsonPart&)>& visit) const;

    /// Throws InputError (`limit`) if the values would take far more memory than the whole file.
    [[nodiscard]] Json parse() const;

    /// The same, but a list or an object in the member `name` is left empty.
    [[nodiscard]] Json parse_except(std::string_view name) const;

private:
    JsonPart(std::shared_ptr<const std::string> file, std::string_view text)
        : file_(std::move(file)), text_(text) {}

    void require_room(std::size_t size_bytes) const;

    std::shared_ptr<const std::string> file_;
    std::string_view text_;  ///< Valid JSON, with no space around it.
};

}  // namespace ktune
