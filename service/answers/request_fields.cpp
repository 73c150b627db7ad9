#include "service/answers/request_fields.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/base/error.hpp"

namespace ktune::service {

void RequestFields::refuse(const std::string& name, const std::string& expected) {
    throw InputError(fmt::format("\"{:.100}\" must be {}", name, expected));
}

const Json* RequestFields::find(const char* name) const {
    const auto found = object_.find(name);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
}

const Json* RequestFields::object(const char* name) const {
    const auto* field = find(name);
    if (field != nullptr && !field->is_object()) refuse(name, "an object");
    return field;
}

const Json* RequestFields::array(const char* name) const {
    const auto* field = find(name);
    if (field != nullptr && !field->is_array()) refuse(name, "a list");
    return field;
}

std::optional<std::string> RequestFields::text(const char* name) const {
    const auto* field = find(name);
    if (field == nullptr) return std::nullopt;
    if (!field->is_string()) refuse(name, "a string");
    return field->get<std::string>();
}

bool RequestFields::flag(const char* name, bool otherwise) const {
    const auto* field = find(name);
    if (field == nullptr) return otherwise;
    if (!field->is_boolean()) refuse(name, "true or false");
    return field->get<bool>();
}

std::optional<std::int64_t> RequestFields::whole(const char* name, std::int64_t least,
                                                 std::int64_t most) const {
    const auto* field = find(name);
    if (field == nullptr) return std::nullopt;
    const bool too_large =
        field->is_number_unsigned() && std::cmp_greater(field->get<std::uint64_t>(), most);
    if (!field->is_number_integer() || too_large || *field < least || *field > most) {
        refuse(name, most == std::numeric_limits<std::int64_t>::max()
                         ? fmt::format("a whole number from {}", least)
                         : fmt::format("a whole number from {} to {}", least, most));
    }
    return field->get<std::int64_t>();
}

std::optional<double> RequestFields::positive(const char* name) const {
    const auto* field = find(name);
    if (field == nullptr) return std::nullopt;
    if (!field->is_number() || !(*field > 0)) refuse(name, "a number above 0");
    return field->get<double>();
}

Values RequestFields::values(const char* name) const {
    Values values;
    if (const auto* field = object(name)) {
        for (auto entry = field->begin(); entry != field->end(); ++entry) {
            if (entry->is_structured() || entry->is_null()) {
                refuse(fmt::format("{}.{}", name, entry.key()), "a number, a boolean or a string");
            }
            values.emplace_hint(values.end(), entry.key(), entry->get<Value>());
        }
    }
    return values;
}

std::string RequestFields::required_text(const char* name) const {
    auto given = text(name);
    if (!given) refuse(name, "given");
    return std::move(*given);
}

std::int64_t RequestFields::required_whole(const char* name) const {
    const auto given = whole(name, 0);
    if (!given) refuse(name, "given");
    return *given;
}

}  // namespace ktune::service
