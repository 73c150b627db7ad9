#include "tuner/spec/field.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "tuner/base/suggest.hpp"
#include "tuner/space/rules.hpp"

namespace ktune {
namespace {

constexpr int deepest_field = 16;

/// toml++ recurses once for each part of a dotted key, and sets no bound of its own.
constexpr std::ptrdiff_t most_toml_dots = 10'000;

Field to_field(const toml::node& node, std::string_view key, const std::string& file, int depth) {
    Field field{.key = std::string(key),
                .place = fmt::format("{}:{}", file, std::max(node.source().begin.line, 1U))};
    if (depth > deepest_field) field.fail("tables and lists are nested too deeply");
    if (const auto* table = node.as_table()) {
        std::vector<std::pair<const toml::key*, const toml::node*>> entries;
        for (const auto& [name, entry] : *table) entries.emplace_back(&name, &entry);
        std::ranges::sort(entries, [](const auto& a, const auto& b) {
            return a.first->source().begin < b.first->source().begin;
        });
        for (const auto& [name, entry] : entries)
            field.items.push_back(to_field(*entry, name->str(), file, depth + 1));
        return field;
    }
    if (const auto* list = node.as_array()) {
        field.kind = Field::Kind::list;
        for (const auto& item : *list) field.items.push_back(to_field(item, key, file, depth + 1));
        return field;
    }
    field.kind = Field::Kind::value;
    if (node.is_boolean()) {
        field.held = node.as_boolean()->get();
    } else if (node.is_integer()) {
        field.held = node.as_integer()->get();
    } else if (node.is_floating_point()) {
        field.held = node.as_floating_point()->get();
    } else if (node.is_string()) {
        field.held = node.as_string()->get();
    } else {
        field.fail(fmt::format("{} is a date or a time; put it in quotes", key));
    }
    return field;
}

std::span<const Field> at_most(std::span<const Field> fields, std::size_t most,
                               std::string_view name) {
    if (fields.size() <= most) return fields;
    throw SpecError(fields[most].place,
                    fmt::format("{} has {} entries; the limit is {}", name, fields.size(), most),
                    "limit");
}

/// TOML puts a key into the table above it, however many blank lines stand between.
void refuse_stray_key(const Field& table, const Field& entry,
                      const std::vector<std::string>& top_level_keys) {
    if (table.key.empty() || std::ranges::count(top_level_keys, entry.key) == 0) return;
    entry.fail(fmt::format("\"{}\" has fallen inside {}; move it above the first [table]",
                           entry.key, table.key));
}

std::string_view toml_fix(std::string_view cause) {
    const auto says = [&](std::string_view words) {
        return cause.find(words) != std::string_view::npos;
    };
    if (says("inline table") && says("'\\n'")) return "; a { .. } must stay on one line";
    if (says("space or tab")) return "; retype the spaces on this line";
    if (says("parsing value") || says("key-value pair"))
        return "; words and expressions go in straight quotes";
    return "";
}

}  // namespace

const Value& Field::value() const {
    if (kind != Kind::value)
        fail(fmt::format("{} takes one value here, not a {}", key,
                         kind == Kind::list ? "list" : "table"));
    return held;
}

std::string Field::text() const {
    if (!value().is_string()) fail(fmt::format("{} takes a string, not {}", key, held.text()));
    return held.text();
}

bool Field::flag() const {
    if (!value().is_bool()) fail(fmt::format("{} takes true or false, without quotes", key));
    return held.truth();
}

std::size_t Field::one_of(const std::vector<Value>& words) const {
    const auto found = find_value(words, text());
    if (!found) fail(fmt::format("unknown {} \"{}\"{}", key, text(), suggest_value(held, words)));
    return *found;
}

std::span<const Field> Field::list() const {
    return kind == Kind::list ? items : std::span(this, 1);
}

std::span<const Field> Field::entries() const {
    if (kind == Kind::list && !items.empty() && items[0].kind == Kind::table) {
        fail(fmt::format(
            "{0} is one table, not a list of them; write [{0}], with a name for each entry", key));
    }
    if (kind != Kind::table)
        fail(fmt::format("{0} takes a table, as in {0} = {{ key = value }}", key));
    return items;
}

const Field* Field::find(std::string_view name) const {
    const auto all = entries();
    const auto found = std::ranges::find(all, name, &Field::key);
    return found == all.end() ? nullptr : &*found;
}

const Field& Field::at(std::string_view name, std::string_view example) const {
    const auto* found = find(name);
    if (found == nullptr) {
        fail(fmt::format("{0} has no {1}; add one, as in {1} = {2}", key.empty() ? "the Spec" : key,
                         name, example));
    }
    return *found;
}

std::span<const Field> Field::list_at(std::string_view name, std::size_t most) const {
    const auto* found = find(name);
    return found == nullptr ? std::span<const Field>() : at_most(found->list(), most, name);
}

std::span<const Field> Field::entries_at(std::string_view name, std::size_t most) const {
    const auto* found = find(name);
    if (found == nullptr) return {};
    for (const auto& entry : found->entries()) {
        if (entry.kind == Kind::list) refuse_stray_key(*found, entry, {"constraints", "usual"});
    }
    return at_most(found->entries(), most, name);
}

void Field::allow(const std::vector<std::string>& names) const {
    for (const auto& entry : entries()) {
        if (std::ranges::count(names, entry.key) != 0) continue;
        refuse_stray_key(*this, entry,
                         {"constraints", "usual", "options", "include", "check", "cache", "host"});
        entry.fail(fmt::format("unknown key \"{}\"{}", entry.key, suggest(entry.key, names)));
    }
}

void Field::fail(const std::string& message) const {
    throw SpecError(place, message);
}

Field parse_toml(const std::string& text, const std::string& file) {
    if (std::ranges::count(text, '.') > most_toml_dots) {
        throw SpecError(file,
                        fmt::format("a Spec may hold {} dots, and this has more", most_toml_dots),
                        "limit");
    }
    try {
        return to_field(toml::parse(text), "", file, 0);
    } catch (const toml::parse_error& error) {
        const auto cause = error.description();
        throw SpecError(fmt::format("{}:{}", file, error.source().begin.line),
                        fmt::format("this is not TOML at column {}: {}{}",
                                    error.source().begin.column, cause, toml_fix(cause)));
    }
}

}  // namespace ktune
