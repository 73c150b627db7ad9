#include "tuner/draft/python_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <string>

#include "tuner/base/error.hpp"
#include "tuner/base/integer_range.hpp"
#include "tuner/expr/expr.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_listed_values = 65'536;
constexpr int deepest_python_list = 16;

/// Splits at each `separator` that is outside brackets and quotes, and trims the parts.
std::vector<std::string> split_python(std::string_view text, std::string_view separator) {
    std::vector<std::string> parts(1);
    int depth = 0;
    char quote = 0;
    while (!text.empty()) {
        if (depth == 0 && quote == 0 && text.starts_with(separator)) {
            parts.emplace_back();
            text.remove_prefix(separator.size());
            continue;
        }
        const char c = text.front();
        text.remove_prefix(1);
        parts.back() += c;
        if (quote != 0) {
            if (c == quote) quote = 0;
        } else if (c == '"' || c == '\'') {
            quote = c;
        } else {
            depth +=
                static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
        }
    }
    for (auto& part : parts) boost::trim(part);
    return parts;
}

Value evaluate_python(std::string_view text, const Values& names) {
    const auto resolve = [&](const std::string& name) {
        const auto found = names.find(name);
        return found == names.end() ? resolve_type_name(name, {}) : Expr(found->second);
    };
    return parse_expr(text, resolve).evaluate({});
}

void append_value(std::vector<Value>& values, Value value) {
    if (values.size() == most_listed_values) {
        throw InputError(fmt::format("it has more than {} values", most_listed_values), "limit");
    }
    values.push_back(std::move(value));
}

std::vector<Value> python_items(std::string_view text) {
    auto items = split_python(text, ",");
    if (items.back().empty()) items.pop_back();
    std::vector<Value> values;
    for (const auto& item : items) append_value(values, evaluate_python(item, {}));
    return values;
}

std::vector<Value> python_range(std::string_view arguments) {
    std::vector<std::int64_t> bounds;
    for (const auto& item : python_items(arguments)) bounds.push_back(item.integer());
    const auto values = integer_range(std::move(bounds), most_listed_values);
    return {values.begin(), values.end()};
}

std::vector<Value> python_sum(std::string_view text, int depth);

/// `loop` is `NAME in LIST`, with any number of `if CONDITION` after it.
std::vector<Value> python_comprehension(const std::string& item, const std::string& loop,
                                        int depth) {
    const auto clauses = split_python(loop, " if ");
    const auto head = split_python(clauses.front(), " in ");
    if (head.size() != 2) throw InputError(fmt::format("cannot read \"for {:.100}\"", loop));
    std::vector<Value> values;
    for (const auto& value : python_sum(head[1], depth)) {
        const Values names{{head[0], value}};
        const auto holds = [&](const auto& clause) {
            return evaluate_python(clause, names).truth();
        };
        if (std::all_of(clauses.begin() + 1, clauses.end(), holds)) {
            values.push_back(evaluate_python(item, names));
        }
    }
    return values;
}

std::vector<Value> python_term(std::string_view term, int depth) {
    const auto inside = [&](std::string_view opening, char closing) {
        const bool fits = term.starts_with(opening) && term.ends_with(closing);
        if (fits) term = term.substr(opening.size(), term.size() - opening.size() - 1);
        return fits;
    };
    if (inside("range(", ')')) return python_range(term);
    if (inside("list(", ')')) return python_sum(term, depth);
    if (inside("[", ']') || inside("(", ')')) {
        const auto parts = split_python(term, " for ");
        return parts.size() == 2 ? python_comprehension(parts[0], parts[1], depth)
                                 : python_items(term);
    }
    throw InputError(fmt::format(
        "\"{:.100}\" is not a list, a range or a comprehension; write the values out", term));
}

std::vector<Value> python_sum(std::string_view text, int depth) {
    if (depth == deepest_python_list) throw InputError("it nests too deeply", "limit");
    std::vector<Value> values;
    for (const auto& term : split_python(text, "+")) {
        for (auto& value : python_term(term, depth + 1)) append_value(values, std::move(value));
    }
    return values;
}

}  // namespace

std::vector<Value> python_list(std::string_view text) {
    return python_sum(text, 0);
}

}  // namespace ktune
