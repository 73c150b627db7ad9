#include "tuner/spec/explain/outline.hpp"

#include <string_view>

#include "tuner/spec/body.hpp"
#include "tuner/spec/field.hpp"

namespace ktune {
namespace {

std::string as_written(const Field& field) {
    if (field.kind == Field::Kind::value) return field.held.text();
    const bool is_table = field.kind == Field::Kind::table;
    std::string text;
    for (const auto& item : field.items) {
        if (!text.empty()) text += ", ";
        if (is_table) text += item.key + " = ";
        text += as_written(item);
    }
    return is_table ? '{' + text + '}' : '[' + text + ']';
}

std::string as_written(const Field& table, std::string_view key) {
    const auto* field = table.find(key);
    return field == nullptr ? "" : as_written(*field);
}

}  // namespace

std::vector<ArgumentOutline> outline_arguments(const Spec& spec) {
    const auto root = parse_toml(spec.files.texts.at(spec.files.main), spec.files.main);
    std::vector<ArgumentOutline> outlines;
    outlines.reserve(spec.body->buffers.size() + spec.body->scalars.size());
    for (const auto& buffer : spec.body->buffers) {
        const auto& table = *root.find("buffers")->find(buffer.name);
        const auto format = buffer.image.empty() ? "" : "image of " + buffer.channels + " ";
        outlines.push_back({buffer.name, to_text(buffer.role), format + as_written(table, "type"),
                            as_written(table, buffer.image.empty() ? "size" : "image")});
    }
    for (const auto& table : root.entries_at("scalars", most_variables)) {
        const bool is_raw = table.find("bytes") != nullptr;
        outlines.push_back({table.key, "", is_raw ? "bytes" : as_written(table, "type"),
                            as_written(table, is_raw ? "bytes" : "value")});
    }
    return outlines;
}

}  // namespace ktune
