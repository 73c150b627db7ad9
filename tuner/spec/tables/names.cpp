#include "tuner/spec/tables/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/base/suggest.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_problem_keys = 64;
constexpr std::size_t most_table_entries = 256;
constexpr std::size_t deepest_let = 32;
constexpr std::size_t longest_name = 100;

template <auto Member>
Value device_member(const Device& device, std::string_view /*argument*/) {
    return device.*Member;
}

template <std::size_t Dimension>
Value device_item_size(const Device& device, std::string_view /*argument*/) {
    return device.max_work_item_sizes[Dimension];
}

Value device_has(const Device& device, std::string_view extension) {
    return std::ranges::find(device.extensions, extension) != device.extensions.end();
}

constexpr auto device_readers = std::to_array<std::pair<std::string_view, DeviceReader>>({
    {"device.type", device_member<&Device::type>},
    {"device.vendor", device_member<&Device::make>},
    {"device.compute_units",
     [](const Device& device, std::string_view) { return Value(device.identity.compute_units); }},
    {"device.max_work_group_size", device_member<&Device::max_work_group_size>},
    {"device.max_local_x", device_item_size<0>},
    {"device.max_local_y", device_item_size<1>},
    {"device.max_local_z", device_item_size<2>},
    {"device.local_mem_size", device_member<&Device::local_mem_size>},
    {"device.global_mem_size", device_member<&Device::global_mem_size>},
    {"device.max_alloc_size", device_member<&Device::max_alloc_size>},
    {"device.fp64", device_member<&Device::fp64>},
});

std::string why_unreadable(VariableKind kind, const std::string& name) {
    switch (kind) {
        case of_params:
            return fmt::format("the param {}", name);
        case of_pass:
            return "pass, which only a launch with repeat has";
        case of_index:
            return "i, which only a fill has";
        default:
            return name;
    }
}

}  // namespace

SpecNames::SpecNames(const Field& root, SpecBody& body) : body_(body) {
    for (const auto& param : root.entries_at("params", most_params)) {
        declare(param, "params");
        add_variable(param.key, of_params);
    }
    for (const auto& key : root.entries_at("problem", most_problem_keys)) {
        declare(key, "problem");
        add_variable(key.key, of_problem);
    }
    body.book.pass_slot = kinds_.size();
    add_variable("pass", of_pass);
    body.index_slot = kinds_.size();
    add_variable("i", of_index);
    const auto lets = root.entries_at("let", most_table_entries);
    for (const auto& let : lets) {
        declare(let, "let");
        values_[let.key].let = &let;
    }
    for (const auto* table : {"scalars", "buffers", "samplers"}) {
        for (const auto& argument : root.entries_at(table, most_table_entries)) {
            declare(argument, table);
            arguments_.push_back(argument.key);
        }
    }
    for (const auto& let : lets) static_cast<void>(resolve(let.key));
}

void SpecNames::declare(const Field& field, std::string_view table) {
    const auto& name = field.key;
    const bool is_argument = table == "scalars" || table == "buffers" || table == "samplers";
    // Kernels often call a buffer `in`. That is allowed, though an expression cannot name it.
    if (name.size() > longest_name || !(is_name(name) || (is_argument && name == "in"))) {
        field.fail(fmt::format(
            "\"{:.100}\" cannot be a name; use letters, digits and _, and no keyword", name));
    }
    const bool is_reserved =
        name == "pass" || name == "i" || (name == "data" && table == "problem");
    if (is_reserved) field.fail(fmt::format("the name \"{}\" is reserved; choose another", name));
    if (!is_argument && body_.structs.contains(name))
        field.fail(fmt::format("\"{}\" is in [structs] too; rename one of them", name));
    if (const auto [earlier, is_new] = declared_.emplace(name, table); !is_new) {
        field.fail(fmt::format("\"{}\" is in [{}] too; rename one of them", name, earlier->second));
    }
}

Expr SpecNames::add_variable(const std::string& name, VariableKind kind) {
    if (kinds_.size() == most_variables) {
        throw InputError(
            fmt::format("a Spec may have {} variables, each device.has counted", most_variables),
            "limit");
    }
    auto variable = Expr::variable(name, kinds_.size());
    kinds_.push_back(kind);
    body_.book.variables.push_back(name);
    values_[name].expr = variable;
    return variable;
}

Expr SpecNames::resolve(const std::string& name, const std::vector<std::string>& hints) {
    if (const auto found = values_.find(name); found != values_.end()) {
        auto& [expr, let] = found->second;
        if (!expr) expr = resolve_let(*let);
        return *expr;
    }
    if (name.starts_with("device.")) return resolve_device(name);
    if (is_argument(name)) {
        throw InputError(fmt::format("\"{}\" is in [{}], whose values no expression can read", name,
                                     declared_.at(name)));
    }
    if (body_.structs.contains(name)) {
        throw InputError(
            fmt::format("{0} is a struct, of which an expression can read only sizeof({0})", name));
    }
    if (std::ranges::count(hints, name) != 0 && !find_type(name)) {
        throw InputError(fmt::format("within an expression, a word goes in quotes: '{}'", name));
    }
    auto known = hints;
    for (const auto& [declared, table] : declared_) {
        if (values_.contains(declared)) known.push_back(declared);
    }
    return resolve_type_name(name, known);
}

Expr SpecNames::resolve_let(const Field& let) {
    if (std::ranges::count(open_lets_, let.key) != 0) {
        throw InputError(fmt::format("\"{}\" is defined by way of itself", let.key));
    }
    if (open_lets_.size() == deepest_let) {
        throw InputError(
            fmt::format("a [let] may rest on later ones {} deep; put them in order", deepest_let),
            "limit");
    }
    open_lets_.push_back(let.key);
    auto expr = read(let, with_config | of_pass | of_index).expr;
    open_lets_.pop_back();
    return expr;
}

Expr SpecNames::resolve_device(const std::string& name) {
    constexpr std::string_view has = "device.has(";
    DeviceVariable variable{.slot = kinds_.size()};
    if (name.starts_with(has)) {
        variable.read = device_has;
        variable.argument = name.substr(has.size(), name.size() - has.size() - 1);
    }
    std::vector<std::string> known;
    for (const auto& [word, read] : device_readers) {
        known.emplace_back(word);
        if (word == name) variable.read = read;
    }
    if (variable.read == nullptr)
        throw InputError(fmt::format("unknown name \"{}\"{}", name, suggest(name, known)));
    body_.device_variables.push_back(std::move(variable));
    return add_variable(name, of_device);
}

bool SpecNames::is_argument(const std::string& name) const {
    return std::ranges::count(arguments_, name) != 0;
}

unsigned SpecNames::kinds_read(const Expr& expr) const {
    unsigned kinds = 0;
    for (const auto slot : expr.reads()) kinds |= kinds_[slot];
    return kinds;
}

Formula SpecNames::checked(const Field& field, Expr expr, unsigned may_read) const {
    for (const auto slot : expr.reads()) {
        if ((kinds_[slot] & may_read) != 0) continue;
        field.fail(fmt::format("{} cannot depend on {}", field.key,
                               why_unreadable(kinds_[slot], body_.book.variables[slot])));
    }
    return {std::move(expr), field.held.text(), field.place};
}

Formula SpecNames::read(const Field& field, unsigned may_read,
                        const std::vector<std::string>& hints) {
    if (!field.value().is_string()) return checked(field, Expr(field.held), may_read);
    const NameResolver resolver = [&](const std::string& name) { return resolve(name, hints); };
    const auto text = with_struct_sizes(field.text());
    return checked(field, at_place(field.place, [&] { return parse_expr(text, resolver); }),
                   may_read);
}

std::string SpecNames::with_struct_sizes(std::string text) const {
    for (const auto& [name, type] : body_.structs) {
        const auto call = fmt::format("sizeof({})", name);
        for (auto place = text.find(call); place != std::string::npos;
             place = text.find(call, place))
            text.replace(place, call.size(), fmt::format("{:<{}}", type.size_bytes(), call.size()));
    }
    return text;
}

std::optional<Formula> SpecNames::read_at(const Field& table, std::string_view key,
                                          unsigned may_read) {
    const auto* field = table.find(key);
    return field == nullptr ? std::nullopt : std::optional(read(*field, may_read));
}

Formula SpecNames::read_type(const Field& field, unsigned may_read) {
    if (const auto type = find_type(field.text()))
        return checked(field, Expr(to_text(*type)), may_read);
    if (body_.structs.contains(field.text())) return checked(field, Expr(field.text()), may_read);
    std::vector<std::string> hints{"float", "double", "half",   "int",  "uint", "long",
                                   "ulong", "short",  "ushort", "char", "uchar"};
    for (const auto& [name, type] : body_.structs) hints.push_back(name);
    auto formula = read(field, may_read, hints);
    if (formula.expr.reads().empty())
        at_place(field.place, [&] { return parse_type(formula.expr.evaluate({}).text()); });
    return formula;
}

}  // namespace ktune
