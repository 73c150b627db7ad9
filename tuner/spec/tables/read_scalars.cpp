#include <fmt/core.h>

#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

/// Turns a struct's `value` into a formula for each of its numbers. What is left out is 0.
class StructValueReader {
public:
    StructValueReader(SpecNames& names, std::vector<Formula>& lanes)
        : names_(names), lanes_(lanes) {}

    /// A list has an entry for each item of an array or lane of a vector, and anything else stands
    /// for them all.
    void read(const Field* value, const Type& type, std::span<const std::size_t> shape) {
        if (shape.empty() && type.layout) return read_fields(value, *type.layout);
        if (shape.empty() && type.lanes == 1) {
            lanes_.push_back(value == nullptr ? Formula{Expr(Value(0)), "0"}
                                              : names_.read(*value, before_config));
            return;
        }
        const auto count = shape.empty() ? type.lanes : shape[0];
        const bool is_list = value != nullptr && value->kind == Field::Kind::list;
        if (is_list && value->items.size() != count) {
            value->fail(fmt::format("{} takes one value or a list of {}, not of {}", value->key,
                                    count, value->items.size()));
        }
        for (std::size_t i = 0; i < count; ++i) {
            const auto* item = is_list ? &value->items[i] : value;
            if (shape.empty()) {
                read(item, type.lane(), {});
            } else {
                read(item, type, shape.subspan(1));
            }
        }
    }

private:
    void read_fields(const Field* value, const StructLayout& layout) {
        std::vector<std::string> names;
        names.reserve(layout.fields.size());
        for (const auto& field : layout.fields) names.push_back(field.name);
        if (value != nullptr) value->allow(names);
        for (const auto& field : layout.fields)
            read(value == nullptr ? nullptr : value->find(field.name), field.type, field.shape);
    }

    SpecNames& names_;
    std::vector<Formula>& lanes_;
};

std::vector<std::byte> read_raw_bytes(const Field& table, const Field& field) {
    if (table.entries().size() > 1) table.fail("a scalar has bytes, or a type and a value");
    auto bytes = from_hex(field.text());
    if (!bytes || bytes->empty() || bytes->size() > most_argument_bytes) {
        field.fail(fmt::format(
            "bytes takes 1 to {} pairs of hexadecimal digits, as in bytes = \"0000803f\"",
            most_argument_bytes));
    }
    return std::move(*bytes);
}

ScalarEntry read_scalar(SpecReading& reading, const Field& table) {
    if (table.kind != Field::Kind::table) {
        table.fail(fmt::format(
            "a scalar has a type, as in {} = {{ type = \"float\", value = 0.5 }}", table.key));
    }
    table.allow({"type", "value", "bytes"});
    if (const auto* bytes = table.find("bytes"))
        return {.name = table.key, .bytes = read_raw_bytes(table, *bytes)};
    ScalarEntry scalar{table.key,
                       reading.names.read_type(table.at("type", "\"float\""), of_problem)};
    const auto& structs = reading.body.structs;
    if (const auto found = structs.find(scalar.type.text); found != structs.end()) {
        const auto& type = found->second;
        if (type.size_bytes() > most_argument_bytes) {
            table.fail(fmt::format("a struct by value may have {} bytes, not {}; use a buffer",
                                   most_argument_bytes, type.size_bytes()));
        }
        const auto example = fmt::format("{{ {} = 1 }}", type.layout->fields[0].name);
        StructValueReader(reading.names, scalar.lanes).read(&table.at("value", example), type, {});
        return scalar;
    }
    const auto& value = table.at("value", "0.5");
    if (value.list().empty()) value.fail("value takes a number, or one for each lane of a vector");
    for (const auto& lane : value.list())
        scalar.lanes.push_back(reading.names.read(lane, before_config));
    return scalar;
}

SamplerArgument read_sampler(const Field& table) {
    table.allow({"address", "filter", "normalized"});
    SamplerArgument sampler{.name = table.key, .address = "clamp_to_edge", .filter = "nearest"};
    if (const auto* address = table.find("address"))
        sampler.address = word_of(*address, sampler_address_words);
    if (const auto* filter = table.find("filter"))
        sampler.filter = word_of(*filter, sampler_filter_words);
    if (const auto* normalized = table.find("normalized")) sampler.normalized = normalized->flag();
    if (sampler.address.ends_with("repeat") && !sampler.normalized)
        table.fail(fmt::format("address = \"{}\" needs normalized = true", sampler.address));
    return sampler;
}

}  // namespace

void read_samplers_table(SpecReading& reading) {
    for (const auto& table : reading.root.entries_at("samplers", most_variables))
        reading.body.samplers.push_back(read_sampler(table));
}

void read_scalars_table(SpecReading& reading) {
    for (const auto& table : reading.root.entries_at("scalars", most_variables))
        reading.body.scalars.push_back(read_scalar(reading, table));
}

}  // namespace ktune
