#include <fmt/core.h>
#include <limits>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <cctype>

#include <map>
#include <set>

#include "db/formats/served.hpp"
#include "tuner/base/hash.hpp"

namespace ktune {
namespace {

constexpr auto header_opening =
    R"(/* Tuned Configs, written by `ktune export --format header`. For C99 and C++.
 *
 * Each ktune_KERNEL_lookup() takes a device's name (CL_DEVICE_NAME) and a Problem. It gives the
 * Answer for that device and those choices at the closest sizes, or NULL if there is none: use
 * your default then. An Answer with `exact_only` serves its own sizes alone, and one with
 * `least` and `most` serves the sizes between those.
 *
 * Some drivers give different cards one name. ktune_KERNEL_lookup_on() also takes the device's
 * CL_DEVICE_MAX_COMPUTE_UNITS, which tells those apart; 0 stands for any number.
 */
#ifndef KTUNE_ANSWERS_{0}
#define KTUNE_ANSWERS_{0}

#include <stddef.h>
#include <string.h>

#ifndef KTUNE_ANSWERS_SHARED
#define KTUNE_ANSWERS_SHARED
/* The product of these over the sizes is least where the sum of abs(log2(ratio)) is. */
static inline double ktune_answers_ratio(long long a, long long b) {{
    const double x = a > 0 ? (double)a : 0.5, y = b > 0 ? (double)b : 0.5;
    return x > y ? x / y : y / x;
}}

/* Drivers pad some names with spaces. */
static inline int ktune_answers_same_device(const char* stored, const char* given) {{
    const size_t length = strlen(stored);
    given += strspn(given, " ");
    return strncmp(stored, given, length) == 0 && given[length + strspn(given + length, " ")] == 0;
}}
#endif
)";

constexpr auto header_kernel = R"(
typedef struct {{
    const char* device;
    double time_us; /* 0 for a pin */
    int exact_only;
{problem}{config}{bounds}    long long compute_units; /* 0 where it is not known */
}} ktune_{name}_answer;

static inline const ktune_{name}_answer* ktune_{name}_lookup_on(const char* ktune_device, long long ktune_units{arguments}) {{
    static const ktune_{name}_answer ktune_all[] = {{
{rows}    }};
    const ktune_{name}_answer *ktune_row, *ktune_best = NULL;
    double ktune_least = 0;
    for (ktune_row = ktune_all; ktune_row < ktune_all + {count}; ++ktune_row) {{
        const double ktune_distance = 1.0{distance};
        if (!ktune_answers_same_device(ktune_row->device, ktune_device)) continue;
        if (ktune_units && ktune_row->compute_units && ktune_row->compute_units != ktune_units) continue;
{tests}        if (ktune_row->exact_only && ktune_distance != 1.0) continue;
        if (ktune_best == NULL || ktune_distance < ktune_least) {{
            ktune_best = ktune_row;
            ktune_least = ktune_distance;
        }}
    }}
    return ktune_best;
}}

static inline const ktune_{name}_answer* ktune_{name}_lookup(const char* ktune_device{arguments}) {{
    return ktune_{name}_lookup_on(ktune_device, 0{passed});
}}
)";

/// Turns names into identifiers that differ from each other and from the words of C and C++.
class Identifiers {
public:
    std::string take(std::string name) {
        constexpr std::string_view reserved =
            " NULL and asm auto bool break case catch char class compl concept const continue "
            "default delete do double else enum explicit export extern false float for friend goto "
            "if inline int linux long mutable namespace new not operator or private protected "
            "public register requires restrict return short signed sizeof static strcmp struct "
            "switch template this throw true try typedef typeid typename union unix unsigned using "
            "virtual void volatile while xor alignas alignof and_eq bitand bitor char8_t char16_t "
            "char32_t co_await co_return co_yield const_cast consteval constexpr constinit "
            "decltype defined dynamic_cast noexcept not_eq nullptr or_eq reinterpret_cast "
            "static_assert static_cast thread_local typeof wchar_t xor_eq "
            // A program that includes the C library could not name a member with one of its macros.
            "BUFSIZ CHAR_BIT EOF EXIT_FAILURE EXIT_SUCCESS INFINITY INT_MAX INT_MIN NAN RAND_MAX "
            "SEEK_CUR SEEK_END SEEK_SET SIZE_MAX errno stderr stdin stdout ";
        std::ranges::replace_if(
            name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
        if (name.empty() || std::isdigit(name.front()) != 0) name.insert(0, "_");
        while (reserved.find(' ' + name + ' ') != std::string::npos ||
               !taken_.insert(name).second) {
            name += '_';
        }
        return name;
    }

private:
    std::set<std::string> taken_;
};

std::string c_string(const std::string& text) {
    std::string literal = "\"";
    for (const unsigned char c : text) {
        const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
        literal += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
    }
    return literal + '"';
}

/// A member of `problem` or `config`, with a C type that holds its value in every Answer.
struct CField {
    enum class Kind { flag, whole, real, text };

    std::string name;
    std::string identifier;
    Kind kind = Kind::flag;

    [[nodiscard]] std::string declaration() const {
        constexpr std::array types{"int", "long long", "double", "const char*"};
        return fmt::format("{} {}", types.at(static_cast<std::size_t>(kind)), identifier);
    }

    [[nodiscard]] std::string literal(const Values& values) const {
        const auto found = values.find(name);
        if (found == values.end()) return kind == Kind::text ? "NULL" : "0";
        const auto& value = found->second;
        if (kind == Kind::text) return c_string(value.text());
        return kind == Kind::real ? Value(value.number()).text() : std::to_string(value.integer());
    }
};

std::vector<CField> c_fields(const std::vector<ServedAnswer>& answers, Values ServedAnswer::*part) {
    using Kind = CField::Kind;
    Identifiers identifiers;
    std::vector<CField> fields;
    std::map<std::string, Kind> kinds;
    for (const auto& answer : answers) {
        for (const auto& [name, value] : answer.*part) {
            kinds[name] = std::max(kinds[name], value.is_string()    ? Kind::text
                                                : value.is_float()   ? Kind::real
                                                : value.is_integer() ? Kind::whole
                                                                     : Kind::flag);
        }
    }
    fields.reserve(kinds.size());
    for (const auto& [name, kind] : kinds) fields.push_back({name, identifiers.take(name), kind});
    return fields;
}

std::string c_struct(const std::vector<CField>& fields, const char* name) {
    if (fields.empty()) return "";
    std::string text = "    struct {\n";
    for (const auto& field : fields) text += fmt::format("        {};\n", field.declaration());
    return text + fmt::format("    }} {};\n", name);
}

std::string c_initializer(const std::vector<CField>& fields, const Values& values) {
    std::vector<std::string> literals;
    literals.reserve(fields.size());
    for (const auto& field : fields) literals.push_back(field.literal(values));
    return fields.empty() ? "" : fmt::format(", {{{}}}", boost::join(literals, ", "));
}

/// The least and the largest value of each of `sizes` that an Answer serves.
SizeRange bounds_of(const ServedAnswer& answer, const std::vector<CField>& sizes) {
    SizeRange bounds = answer.range.value_or(SizeRange{});
    for (const auto& size : sizes) {
        bounds.least.emplace(size.name, 0);
        bounds.most.emplace(size.name, std::numeric_limits<std::int64_t>::max());
    }
    return bounds;
}

std::string c_kernel_text(const std::string& name, const std::vector<ServedAnswer>& answers) {
    const auto problem = c_fields(answers, &ServedAnswer::problem);
    const auto config = c_fields(answers, &ServedAnswer::config);
    const auto is_size = [&](const CField& field) {
        return field.kind == CField::Kind::whole && answers.front().sizes.contains(field.name);
    };
    std::vector<CField> bounded;
    if (std::ranges::any_of(answers, [](const auto& answer) { return answer.range.has_value(); })) {
        std::ranges::copy_if(problem, std::back_inserter(bounded), is_size);
    }
    std::string rows;
    for (const auto& answer : answers) {
        const auto bounds = bounds_of(answer, bounded);
        rows +=
            fmt::format("        {{{}, {}, {:d}{}{}{}{}, {}}},\n", c_string(answer.device),
                        answer.time_us, answer.exact_only, c_initializer(problem, answer.problem),
                        c_initializer(config, answer.config), c_initializer(bounded, bounds.least),
                        c_initializer(bounded, bounds.most), answer.compute_units);
    }
    std::string arguments;
    std::string passed;
    std::string distance;
    std::string tests;
    for (const auto& field : problem) {
        arguments += ", " + field.declaration();
        passed += ", " + field.identifier;
        const auto both = fmt::format("ktune_row->problem.{0}, {0}", field.identifier);
        if (field.kind == CField::Kind::text) {
            tests += fmt::format("        if (strcmp({}) != 0) continue;\n", both);
        } else if (is_size(field)) {
            distance += fmt::format(" * ktune_answers_ratio({})", both);
        } else {
            tests += fmt::format("        if (ktune_row->problem.{0} != {0}) continue;\n",
                                 field.identifier);
        }
    }
    for (const auto& size : bounded) {
        tests += fmt::format(
            "        if ({0} < ktune_row->least.{0} || {0} > ktune_row->most.{0}) continue;\n",
            size.identifier);
    }
    return fmt::format(header_kernel, fmt::arg("bounds", c_struct(bounded, "least, most")),
                       fmt::arg("name", name), fmt::arg("problem", c_struct(problem, "problem")),
                       fmt::arg("config", c_struct(config, "config")),
                       fmt::arg("arguments", arguments), fmt::arg("rows", rows),
                       fmt::arg("count", answers.size()), fmt::arg("distance", distance),
                       fmt::arg("tests", tests), fmt::arg("passed", passed));
}

/// The program may well have a macro with a param's name, for its own default.
std::string safe_from_macros(const std::string& text, const std::vector<ServedAnswer>& answers) {
    std::string hide;
    std::string restore;
    for (const auto part : {&ServedAnswer::problem, &ServedAnswer::config}) {
        for (const auto& field : c_fields(answers, part)) {
            hide += fmt::format("\n#pragma push_macro(\"{0}\")\n#undef {0}", field.identifier);
            restore += fmt::format("#pragma pop_macro(\"{}\")\n", field.identifier);
        }
    }
    return hide + text + restore;
}

/// Answers share a table if they share their kernel and the names in their Problem. Its `config`
/// has the params of them all.
std::vector<std::string> table_key(const ServedAnswer& answer) {
    std::vector key{answer.kernel};
    for (const auto& value : answer.problem) key.push_back(value.first);
    return key;
}

}  // namespace

std::string c_header_text(const std::vector<ServedAnswer>& answers) {
    std::map<std::vector<std::string>, std::vector<ServedAnswer>> tables;
    for (const auto& answer : answers) tables[table_key(answer)].push_back(answer);
    Identifiers names;
    std::string body;
    for (const auto& [key, table] : tables) {
        body += safe_from_macros(c_kernel_text(names.take(key.front()), table), table);
    }
    return fmt::format(header_opening, content_hash(body).substr(0, 8)) + body + "\n#endif\n";
}

}  // namespace ktune
