#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tuner/base/suggest.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/sources/declaration.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_structs = 64;
constexpr std::size_t most_struct_fields = 256;
constexpr std::size_t longest_struct_word = 100;

std::size_t fields_within(const Type& type) {
    if (!type.layout) return 0;
    std::size_t count = 0;
    for (const auto& field : type.layout->fields) count += 1 + fields_within(field.type);
    return count;
}

std::size_t struct_depth(const Type& type) {
    if (!type.layout) return 0;
    std::size_t inner = 0;
    for (const auto& field : type.layout->fields) inner = std::max(inner, struct_depth(field.type));
    return inner + 1;
}

/// Reads a struct at its first use, so that their order is free.
class StructReader {
public:
    StructReader(const Field& root, Language language)
        : tables_(root.entries_at("structs", most_structs)) {
        if (language != Language::cuda) return;
        // CUDA's vectors of three have no fourth lane, which makes them structs.
        for (const std::string lane : {"float", "double", "int", "uint", "long", "ulong", "short",
                                       "ushort", "char", "uchar"}) {
            const auto type = parse_type(lane);
            structs_[lane + '3'] =
                struct_type(lay_out(lane + '3', {{"x", type}, {"y", type}, {"z", type}}));
        }
    }

    std::map<std::string, Type> read_all() && {
        for (const auto& table : tables_) read(table);
        return std::move(structs_);
    }

private:
    Type read(const Field& table) {
        const auto& name = table.key;
        if (const auto known = structs_.find(name); known != structs_.end() && !find_type(name))
            return known->second;
        if (!is_name(name) || name.size() > longest_struct_word || find_type(name) ||
            name == "bytes" || name == "local" || std::ranges::count(channel_type_words, name) != 0)
            table.fail(fmt::format("\"{:.100}\" cannot name a struct; choose another word", name));
        if (std::ranges::count(open_, name) != 0)
            table.fail(fmt::format("the struct {} holds itself", name));
        open_.push_back(name);
        auto type = at_place(table.place, [&] { return struct_type(read_layout(table)); });
        open_.pop_back();
        if (fields_within(type) > most_struct_fields || struct_depth(type) > deepest_struct) {
            throw SpecError(table.place,
                            fmt::format("a struct may have {} fields in all, nested {} deep",
                                        most_struct_fields, deepest_struct),
                            "limit");
        }
        return structs_[name] = type;
    }

    StructLayout read_layout(const Field& table) {
        if (table.kind != Field::Kind::table) return lay_out(table.key, read_fields(table));
        table.allow({"fields", "packed", "align"});
        std::int64_t align_bytes = 1;
        if (const auto* align = table.find("align")) {
            align_bytes = align->value().is_integer() ? align->held.integer() : 0;
            if (align_bytes > 4096 || align_bytes < 1 ||
                std::popcount<std::uint64_t>(align_bytes) != 1)
                align->fail("align takes a power of two up to 4096, as in align = 16");
        }
        const auto* packed = table.find("packed");
        return lay_out(table.key, read_fields(table.at("fields", "[\"float x\", \"int y\"]")),
                       packed != nullptr && packed->flag(), align_bytes);
    }

    std::vector<StructField> read_fields(const Field& list) {
        std::vector<StructField> fields;
        for (const auto& line : list.list()) {
            const auto text = line.text();
            const auto declaration = parse_declaration(code_tokens(text));
            if (!declaration) {
                line.fail(
                    fmt::format("\"{:.100}\" is no field; write a type and a name, as in "
                                "\"float x\" or \"char code[6]\"",
                                text));
            }
            const auto type = field_type(line, declaration->type);
            for (auto field : declaration->fields) {
                if (field.name.size() > longest_struct_word ||
                    fields.size() == most_struct_fields) {
                    line.fail(fmt::format("a struct may have {} fields, with names of {} letters",
                                          most_struct_fields, longest_struct_word));
                }
                if (place_of(fields, field.name))
                    line.fail(fmt::format("there are two fields called {}", field.name));
                field.type = type;
                fields.push_back(std::move(field));
            }
        }
        if (fields.empty()) list.fail("a struct needs a field, as in [\"float x\"]");
        return fields;
    }

    Type field_type(const Field& line, const std::string& word) {
        if (const auto read = structs_.find(word); read != structs_.end()) return read->second;
        if (const auto type = find_type(word)) return *type;
        std::vector<std::string> known{"float", "double", "half",   "int",  "uint", "long",
                                       "ulong", "short",  "ushort", "char", "uchar"};
        for (const auto& table : tables_) {
            if (table.key == word) return read(table);
            known.push_back(table.key);
        }
        line.fail(fmt::format("unknown type \"{:.100}\"{}", word, suggest(word, known)));
    }

    std::span<const Field> tables_;
    std::map<std::string, Type> structs_;
    std::vector<std::string> open_;
};

}  // namespace

std::map<std::string, Type> read_structs_table(const Field& root, Language language) {
    return StructReader(root, language).read_all();
}

}  // namespace ktune
