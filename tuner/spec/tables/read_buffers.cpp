#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/file.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/fill.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

std::optional<FixedData> read_fixed_data(FileSet& files, const Field* field) {
    if (field == nullptr) return std::nullopt;
    return at_place(field->place, [&] {
        const auto key = file_key("", field->text());
        auto file = files.data(key);
        if (!file.path.empty()) {
            auto stream = open_regular_file(file.path);
            static_cast<void>(read_npy_header(stream, key));
        }
        return FixedData{key, field->place, std::move(file)};
    });
}

Formula read_fill(SpecNames& names, const Field& field) {
    const std::vector<std::string> words(fill_patterns.begin(), fill_patterns.end());
    const std::vector<Value> patterns(words.begin(), words.end());
    if (const auto pattern = find_value(patterns, field.value()))
        return {Expr(patterns[*pattern]), field.text(), field.place};
    auto formula = names.read(field, before_config | of_index, words);
    for (const auto& branch : formula.expr.branches()) {
        if (!branch.reads().empty()) continue;
        const auto value = at_place(field.place, [&] { return branch.evaluate({}); });
        if (value.is_string() && std::ranges::count(patterns, value) == 0) {
            field.fail(
                fmt::format("unknown fill \"{}\"{}", value.text(), suggest_value(value, patterns)));
        }
    }
    return formula;
}

void refuse_keys(const Field& table, std::initializer_list<std::string_view> keys,
                 std::string_view reason) {
    for (const auto key : keys) {
        if (const auto* field = table.find(key))
            field->fail(fmt::format("{} cannot have {}: {}", table.key, key, reason));
    }
}

void read_input_keys(SpecReading& reading, const Field& table, BufferEntry& buffer) {
    if (!is_input(buffer.role))
        return refuse_keys(table, {"fill", "range", "file"},
                           "only in and inout buffers are filled; clear = true zeroes any other");
    buffer.file = read_fixed_data(reading.files, table.find("file"));
    if (buffer.file) refuse_keys(table, {"fill", "range"}, "its file fills it");
    if (const auto* fill = table.find("fill")) {
        buffer.fill = read_fill(reading.names, *fill);
        buffer.range.clear();
        const auto is_random = [](const Expr& branch) {
            return branch.fingerprint() == Expr("random").fingerprint();
        };
        if (std::ranges::none_of(buffer.fill->expr.branches(), is_random))
            refuse_keys(table, {"range"}, "it is for fill = \"random\"");
    }
    if (const auto* range = table.find("range")) {
        if (range->list().size() != 2)
            range->fail("range takes two numbers, as in range = [0, 100]");
        // A field's own range goes before a fill that it has from its buffer.
        if (table.find("fill") == nullptr) buffer.fill.reset();
        buffer.range.clear();
        for (const auto& bound : range->list())
            buffer.range.push_back(reading.names.read(bound, before_config));
    }
}

void read_output_keys(SpecReading& reading, const Field& table, BufferEntry& buffer) {
    if (!is_output(buffer.role)) {
        return refuse_keys(table, {"expect", "atol", "rtol", "mismatches", "compare", "count"},
                           "only out and inout buffers are compared");
    }
    buffer.expect = read_fixed_data(reading.files, table.find("expect"));
    const auto take = [&](std::string_view key, std::optional<Formula>& formula) {
        if (const auto* field = table.find(key)) formula = reading.names.read(*field, with_config);
    };
    take("atol", buffer.atol);
    take("rtol", buffer.rtol);
    take("mismatches", buffer.mismatches);
    take("count", buffer.count);
    if (const auto* compare = table.find("compare")) {
        constexpr std::size_t bytes = 3;
        const std::size_t way = compare->one_of({"each", "sum", "sorted", "bytes"});
        buffer.same_bits = way == bytes;
        buffer.compare = static_cast<Check::Compare>(buffer.same_bits ? 0 : way);
        if (buffer.same_bits && buffer.role == Role::out && !buffer.expect) {
            compare->fail(
                "compare = \"bytes\" needs expect, or the role inout, which give a value "
                "to each byte");
        }
    }
    if (buffer.same_bits) {
        refuse_keys(table, {"atol", "rtol"}, "compare = \"bytes\" allows no difference; remove it");
    }
}

/// Gives `buffer` an entry for each column under `outer`, which is the buffer itself or a struct
/// within it. A field has the keys of what holds it, but for those in its own table of `fields`.
void read_field_keys(SpecReading& reading, const Field* fields, const BufferEntry& outer,
                     const StructLayout& layout, BufferEntry& buffer) {
    std::vector<std::string> names;
    names.reserve(layout.fields.size());
    for (const auto& field : layout.fields) names.push_back(field.name);
    for (const auto& table : fields == nullptr ? std::span<const Field>() : fields->entries()) {
        if (std::ranges::count(names, table.key) != 0) continue;
        table.fail(fmt::format("{} has no field \"{}\"{}", layout.name, table.key,
                               suggest(table.key, names)));
    }
    for (const auto& field : layout.fields) {
        auto entry = outer;
        entry.name += "." + field.name;
        const auto* table = fields == nullptr ? nullptr : fields->find(field.name);
        if (table != nullptr) {
            if (!field.type.layout) refuse_keys(*table, {"fields"}, "it is no struct");
            table->allow(
                {"fill", "range", "atol", "rtol", "mismatches", "compare", "count", "fields"});
            if (buffer.file) refuse_keys(*table, {"fill", "range"}, "its buffer's file fills it");
            read_input_keys(reading, *table, entry);
            read_output_keys(reading, *table, entry);
        }
        if (field.type.layout) {
            read_field_keys(reading, table == nullptr ? nullptr : table->find("fields"), entry,
                            *field.type.layout, buffer);
        } else {
            buffer.fields.push_back(std::move(entry));
        }
    }
}

/// An image's extent and format, from which its size follows.
void read_image_keys(SpecReading& reading, const Field& table, BufferEntry& buffer) {
    auto& names = reading.names;
    refuse_keys(table, {"size"}, "an image's size follows from its extent");
    const auto& extent = *table.find("image");
    if (extent.list().empty() || extent.list().size() > 3)
        extent.fail("image takes 1 to 3 dimensions, as in image = [\"w\", \"h\"]");
    for (const auto& side : extent.list()) {
        const auto& formula = buffer.image.emplace_back(names.read(side, before_config));
        buffer.size = buffer.image.size() == 1
                          ? formula
                          : Formula{compose("a * b", {buffer.size.expr, formula.expr}),
                                    buffer.size.text + " * " + formula.text, formula.place};
    }
    buffer.channels = word_of(table.at("channels", "\"rgba\""), image_channel_words);

    const auto& type = table.at("type", "\"unorm8\"");
    const std::vector<std::string> words(channel_type_words.begin(), channel_type_words.end());
    buffer.type = std::ranges::count(words, type.text()) != 0
                      ? Formula{Expr(type.text()), type.text(), type.place}
                      : names.read(type, of_problem, words);
    if (!buffer.type.expr.reads().empty()) return;
    at_place(type.place,
             [&] { return pixel_type(buffer.channels, buffer.type.expr.evaluate({}).text()); });
}

BufferEntry read_buffer(SpecReading& reading, const Field& table) {
    table.allow({"role", "type", "size", "clear", "fill", "range", "file", "expect", "atol", "rtol",
                 "mismatches", "compare", "count", "image", "channels", "fields", "symbol"});
    require_language_for(reading.body, table, Language::opencl, {"image"});
    require_language_for(reading.body, table, Language::cuda, {"symbol"});
    BufferEntry buffer{
        .name = table.key,
        .role =
            static_cast<Role>(table.at("role", "\"in\"").one_of({"in", "out", "inout", "scratch"})),
    };
    if (table.find("image") != nullptr) {
        read_image_keys(reading, table, buffer);
    } else {
        refuse_keys(table, {"channels"}, "it is no image; add image = [\"w\", \"h\"]");
        buffer.type =
            reading.names.read_type(table.at("type", "\"float\""), of_problem | of_params);
        buffer.size = reading.names.read(table.at("size", "\"n\""), with_config);
    }
    for (const auto* formula : {&buffer.type, &buffer.size}) {
        if (buffer.role == Role::scratch ||
            (reading.names.kinds_read(formula->expr) & of_params) == 0)
            continue;
        throw SpecError(formula->place, fmt::format("the caller binds {}, so \"{}\" cannot depend "
                                                    "on a param; only a scratch buffer's {} can",
                                                    buffer.name, formula->text,
                                                    formula == &buffer.type ? "type" : "size"));
    }
    if (const auto* symbol = table.find("symbol"))
        buffer.symbol = read_symbol(*symbol, buffer.role);
    if (const auto* clear = table.find("clear")) buffer.clear = clear->flag();
    if (buffer.clear && is_input(buffer.role))
        refuse_keys(table, {"clear"}, "that would erase its input");
    read_input_keys(reading, table, buffer);
    read_output_keys(reading, table, buffer);
    const auto& structs = reading.body.structs;
    if (const auto found = structs.find(buffer.type.text); found != structs.end()) {
        read_field_keys(reading, table.find("fields"), BufferEntry(buffer), *found->second.layout,
                        buffer);
    } else {
        refuse_keys(table, {"fields"}, "its type is not one of [structs]");
    }
    return buffer;
}

}  // namespace

void read_buffers_table(SpecReading& reading) {
    for (const auto& table : reading.root.entries_at("buffers", most_variables)) {
        reading.body.buffers.push_back(read_buffer(reading, table));
    }
}

}  // namespace ktune
