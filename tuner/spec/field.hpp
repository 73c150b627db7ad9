#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/plan/value.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// A fault of a Spec, whose message begins with its file and line.
class SpecError : public InputError {
public:
    SpecError(const std::string& place, const std::string& message, std::string kind = "bad_spec")
        : InputError(place + ": " + message, std::move(kind)) {}
};

/// Runs `read`, and gives `place` to an InputError that has none.
template <class Read>
auto at_place(const std::string& place, const Read& read) {
    try {
        return read();
    } catch (const SpecError&) {
        throw;
    } catch (const MissingFile&) {
        throw;
    } catch (const InputError& error) {
        throw SpecError(place, error.what(), error.kind() == "limit" ? "limit" : "bad_spec");
    }
}

/// A value, a list or a table of a TOML file. Its accessors throw SpecError for the wrong kind.
struct Field {
    enum class Kind { value, list, table };

    Kind kind = Kind::table;
    std::string key;    ///< An item of a list has the list's.
    std::string place;  ///< `axpy.toml:9`
    Value held;
    std::vector<Field> items;  ///< In the file's order.

    [[nodiscard]] const Value& value() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] bool flag() const;

    /// The place of its text among `words`, in whatever letter case.
    [[nodiscard]] std::size_t one_of(const std::vector<Value>& words) const;

    /// What is no list stands for a list of itself.
    [[nodiscard]] std::span<const Field> list() const;
    [[nodiscard]] std::span<const Field> entries() const;

    /// Null if the table lacks the key.
    [[nodiscard]] const Field* find(std::string_view name) const;

    /// `example` is a value to show if the key is missing.
    [[nodiscard]] const Field& at(std::string_view name, std::string_view example) const;

    /// The list, or the table's entries, under a key; nothing if it is missing.
    [[nodiscard]] std::span<const Field> list_at(std::string_view name, std::size_t most) const;
    [[nodiscard]] std::span<const Field> entries_at(std::string_view name, std::size_t most) const;

    /// Refuses any other key.
    void allow(const std::vector<std::string>& names) const;

    [[noreturn]] void fail(const std::string& message) const;
};

[[nodiscard]] Field parse_toml(const std::string& text, const std::string& file);

}  // namespace ktune
