#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/file.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/spec/fill.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

std::optional<FixedData> read_fixed_data(FileSet& files, const Field* field) {
    if (field == nullptr) return std::nullopt;
    return at_place(field->place, [&] {
        const auto key = file_key("", field->text());
        auto file = files.data(key);
        auto stream = open_regular_file(file.path);
        static_cast<void>(read_npy_header(stream, key));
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
        const auto is_random = [](const Expr& branch) {
            return branch.fingerprint() == Expr("random").fingerprint();
        };
        if (std::ranges::none_of(buffer.fill->expr.branches(), is_random))
            refuse_keys(table, {"range"}, "it is for fill = \"random\"");
    }
    if (const auto* range = table.find("range")) {
        if (range->list().size() != 2)
            range->fail("range takes two numbers, as in range = [0, 100]");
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
    buffer.atol = reading.names.read_at(table, "atol", with_config);
    buffer.rtol = reading.names.read_at(table, "rtol", with_config);
    buffer.mismatches = reading.names.read_at(table, "mismatches", with_config);
    buffer.count = reading.names.read_at(table, "count", with_config);
    if (const auto* compare = table.find("compare")) {
        buffer.compare = static_cast<Check::Compare>(compare->one_of({"each", "sum", "sorted"}));
    }
}

BufferEntry read_buffer(SpecReading& reading, const Field& table) {
    table.allow({"role", "type", "size", "clear", "fill", "range", "file", "expect", "atol", "rtol",
                 "mismatches", "compare", "count"});
    BufferEntry buffer{
        .name = table.key,
        .role =
            static_cast<Role>(table.at("role", "\"in\"").one_of({"in", "out", "inout", "scratch"})),
        .type = reading.names.read_type(table.at("type", "\"float\""), of_problem | of_params),
        .size = reading.names.read(table.at("size", "\"n\""), with_config),
    };
    for (const auto* formula : {&buffer.type, &buffer.size}) {
        if (buffer.role == Role::scratch ||
            (reading.names.kinds_read(formula->expr) & of_params) == 0)
            continue;
        throw SpecError(formula->place, fmt::format("the caller binds {}, so \"{}\" cannot depend "
                                                    "on a param; only a scratch buffer's {} can",
                                                    buffer.name, formula->text,
                                                    formula == &buffer.type ? "type" : "size"));
    }
    if (const auto* clear = table.find("clear")) buffer.clear = clear->flag();
    if (buffer.clear && is_input(buffer.role))
        refuse_keys(table, {"clear"}, "that would erase its input");
    read_input_keys(reading, table, buffer);
    read_output_keys(reading, table, buffer);
    return buffer;
}

}  // namespace

void read_scalars_table(SpecReading& reading) {
    for (const auto& table : reading.root.entries_at("scalars", most_variables)) {
        if (table.kind != Field::Kind::table) {
            table.fail(fmt::format(
                "a scalar has a type, as in {} = {{ type = \"float\", value = 0.5 }}", table.key));
        }
        table.allow({"type", "value"});
        ScalarEntry scalar{table.key,
                           reading.names.read_type(table.at("type", "\"float\""), of_problem)};
        const auto& value = table.at("value", "0.5");
        if (value.list().empty())
            value.fail("value takes a number, or one for each lane of a vector");
        for (const auto& lane : value.list())
            scalar.lanes.push_back(reading.names.read(lane, before_config));
        reading.body.scalars.push_back(std::move(scalar));
    }
}

void read_buffers_table(SpecReading& reading) {
    for (const auto& table : reading.root.entries_at("buffers", most_variables)) {
        reading.body.buffers.push_back(read_buffer(reading, table));
    }
}

}  // namespace ktune
