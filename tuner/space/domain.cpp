#include "tuner/space/domain.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/base/error.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/space/rules.hpp"

namespace ktune {
namespace {

std::string unknown_param(const std::vector<Param>& params, const std::string& name) {
    std::vector<std::string> names;
    names.reserve(params.size());
    for (const auto& param : params) names.push_back(param.name);
    return fmt::format("unknown param \"{}\"{}", name, suggest(name, names));
}

std::string unknown_param_value(const Param& param, const Value& given) {
    return fmt::format("{} has no value {}{}", param.name, given.text(),
                       suggest_value(given, param.values));
}

/// Why to_point gives nothing.
std::string misfit(const Domain& domain, const Config& config) {
    for (const auto& [name, value] : config) {
        const auto param = std::ranges::find(domain.params, name, &Param::name);
        if (param == domain.params.end()) return unknown_param(domain.params, name);
        if (std::ranges::count(param->values, value) == 0)
            return unknown_param_value(*param, value);
    }
    const auto missing = std::ranges::find_if(
        domain.params, [&](const Param& param) { return !config.contains(param.name); });
    return fmt::format("the Config has no value for {}", missing->name);
}

void require_at_most(std::size_t count, std::size_t most, std::string_view things) {
    if (count > most)
        throw InputError(fmt::format("there are {} {}; the limit is {}", count, things, most),
                         "limit");
}

}  // namespace

void require_sound_values(const Param& param) {
    if (param.values.empty()) throw InputError(fmt::format("{} has no values", param.name));
    require_at_most(param.values.size(), most_param_values, "values of " + param.name);
    std::set<Value> seen;
    for (const auto& value : param.values) {
        if (value.is_float() && !std::isfinite(value.number())) {
            throw InputError(fmt::format("{} has the value {}; values must be finite", param.name,
                                         value.text()));
        }
        if (!seen.insert(value).second) {
            throw InputError(fmt::format("{} has the value {} twice", param.name, value.text()));
        }
    }
}

std::string suggest_value(const Value& given, const std::vector<Value>& values) {
    std::vector<std::string> words;
    words.reserve(values.size());
    for (const auto& value : values) words.push_back(value.text());
    // Similar spelling does not tell which number was meant, so the message lists them all.
    return suggest(given.is_string() ? given.text() : "", words);
}

Domain make_domain(std::vector<Param> params, const std::vector<std::string>& constraints,
                   const Problem& problem) {
    require_at_most(params.size(), most_params, "params");
    require_at_most(constraints.size(), most_constraints, "constraints");
    require_at_most(problem.size(), most_variables - most_params, "names in the Problem");
    auto book = std::make_shared<Rulebook>(Rulebook{.params = params});
    auto& names = book->variables;
    for (const auto& param : params) {
        require_sound_values(param);
        if (problem.contains(param.name) || std::ranges::count(names, param.name) != 0) {
            throw InputError(
                fmt::format("\"{}\" is named twice among the params and the Problem", param.name));
        }
        names.push_back(param.name);
    }
    std::vector<Value> values(params.size());
    for (const auto& [name, value] : problem) {
        names.push_back(name);
        values.push_back(value);
    }
    const NameResolver resolve = [&](const std::string& name) {
        const auto found = std::ranges::find(names, name);
        return found == names.end() ? resolve_type_name(name, names)
                                    : Expr::variable(name, found - names.begin());
    };
    for (const auto& constraint : constraints) {
        try {
            book->add({.text = fmt::format("the constraint \"{}\"", constraint),
                       .test = parse_expr(constraint, resolve)});
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("in the constraint \"{:.200}\": {}", constraint, error.what()),
                error.kind());
        }
    }
    Point default_point(params.size());
    return {.params = std::move(params),
            .rules = make_rules(book, std::move(values)),
            .default_point = std::move(default_point)};
}

Config to_config(const Domain& domain, std::span<const std::uint32_t> point) {
    Config config;
    for (std::size_t place = 0; place < domain.params.size(); ++place) {
        config.emplace(domain.params[place].name, domain.params[place].values[point[place]]);
    }
    return config;
}

std::optional<Point> to_point(const Domain& domain, const Config& config) {
    return to_point(domain.params, config);
}

std::optional<Point> to_point(const std::vector<Param>& params, const Config& config) {
    if (config.size() != params.size()) return std::nullopt;
    Point point;
    point.reserve(config.size());
    for (const auto& [name, values] : params) {
        const auto given = config.find(name);
        if (given == config.end()) return std::nullopt;
        const auto found = std::ranges::find(values, given->second);
        if (found == values.end()) return std::nullopt;
        point.push_back(found - values.begin());
    }
    return point;
}

std::optional<std::size_t> find_value(const std::vector<Value>& values, const Value& given) {
    auto found = std::ranges::find(values, given);
    if (found == values.end()) {
        const auto word = given.text();
        found = std::ranges::find_if(values, [&](const Value& value) {
            if (!value.is_string() && !given.is_string()) return value.number() == given.number();
            return strcasecmp(value.text().c_str(), word.c_str()) == 0;
        });
    }
    return found == values.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - values.begin());
}

Config change_config(const std::vector<Param>& params, Config config, const Values& changes) {
    for (const auto& [name, value] : changes) {
        const auto param = std::ranges::find(params, name, &Param::name);
        if (param == params.end()) throw InputError(unknown_param(params, name));
        const auto place = find_value(param->values, value);
        if (!place) throw InputError(unknown_param_value(*param, value));
        config[name] = param->values[*place];
    }
    return config;
}

std::optional<std::string> objection(const Domain& domain, const Config& config) {
    const auto point = to_point(domain, config);
    if (!point) return misfit(domain, config);
    for (const auto& rule : domain.rules) {
        if (!rule.allows(*point)) return "it breaks " + describe_breach(rule, *point);
    }
    return std::nullopt;
}

}  // namespace ktune
