#include "tuner/draft/kernel_use.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace ktune {
namespace {

using BodyTokens = std::span<const std::string>;

bool has_run(BodyTokens tokens, std::initializer_list<std::string_view> run) {
    return std::search(tokens.begin(), tokens.end(), run.begin(), run.end()) != tokens.end();
}

std::vector<BodyTokens> statements_of(const KernelSignature& kernel) {
    std::vector<BodyTokens> statements;
    for (BodyTokens rest = kernel.body; !rest.empty();) {
        const std::size_t length = std::ranges::find(rest, ";") - rest.begin();
        statements.push_back(rest.first(length));
        rest = rest.subspan(std::min(length + 1, rest.size()));
    }
    return statements;
}

bool reads_index(BodyTokens tokens, std::size_t dimension) {
    const auto number = std::to_string(dimension);
    return has_run(tokens, {"get_global_id", "(", number}) ||
           has_run(tokens, {"get_group_id", "(", number});
}

/// The variables whose values come from the index in `dimension`, and from no other.
std::set<std::string> index_variables(const KernelSignature& kernel, std::size_t dimension) {
    std::set<std::string> variables;
    for (auto rest : statements_of(kernel)) {
        while (true) {
            const auto sign = std::ranges::find(rest, "=");
            if (sign == rest.begin() || sign == rest.end()) break;
            const BodyTokens value(sign, std::find(sign, rest.end(), ","));
            const auto is_index = [&](const std::string& token) {
                return variables.contains(token);
            };
            if (reads_index(value, dimension) || std::ranges::any_of(value, is_index))
                variables.insert(sign[-1]);
            rest = {value.end(), rest.end()};
        }
    }
    return variables;
}

}  // namespace

std::size_t launch_dimensions(const KernelSignature& kernel) {
    if (reads_index(kernel.body, 2)) return 3;
    return reads_index(kernel.body, 1) ? 2 : 1;
}

std::string index_bound(const KernelSignature& kernel, std::size_t dimension) {
    const auto variables = index_variables(kernel, dimension);
    const auto number = std::to_string(dimension);
    for (const auto& argument : kernel.arguments) {
        const auto bounds = [&](const std::string& index) {
            return has_run(kernel.body, {index, "<", argument.name}) ||
                   has_run(kernel.body, {index, ">", "=", argument.name});
        };
        const bool bounds_call =
            has_run(kernel.body, {"get_global_id", "(", number, ")", "<", argument.name}) ||
            has_run(kernel.body, {"get_global_id", "(", number, ")", ">", "=", argument.name});
        if (!argument.is_pointer && (bounds_call || std::ranges::any_of(variables, bounds)))
            return argument.name;
    }
    return "";
}

bool scales_index(const KernelSignature& kernel, const std::string& name, std::size_t dimension) {
    return std::ranges::any_of(statements_of(kernel), [&](BodyTokens statement) {
        return reads_index(statement, dimension) &&
               (has_run(statement, {"*", name}) || has_run(statement, {name, "*"}));
    });
}

bool is_upper_bound(const KernelSignature& kernel, const std::string& name) {
    return has_run(kernel.body, {"<", name});
}

bool sizes_local_array(const KernelSignature& kernel, const std::string& name) {
    return std::ranges::any_of(statements_of(kernel), [&](BodyTokens statement) {
        return (has_run(statement, {"local"}) || has_run(statement, {"__local"})) &&
               has_run(statement, {"[", name});
    });
}

Role buffer_role(const KernelSignature& kernel, const KernelArgument& buffer) {
    if (buffer.read_only) return Role::in;
    bool is_read = false;
    bool is_written = false;
    auto body = kernel.body;
    const auto end = body.size();
    body.resize(end + 4, ";");
    for (std::size_t place = 0; place < end; ++place) {
        if (body[place] != buffer.name) continue;
        if (body[place + 1] != "[" || (place > 0 && body[place - 1] == "&")) return Role::inout;
        auto after = place + 2;
        for (int depth = 1; depth > 0 && after < end; ++after)
            depth += static_cast<int>(body[after] == "[") - static_cast<int>(body[after] == "]");
        const bool assigns = body[after] == "=" && body[after + 1] != "=";
        const bool compares =
            body[after].find_first_of("<>!=") != std::string::npos && body[after + 2] != "=";
        const bool steps =
            body[after] == body[after + 1] && body[after].find_first_of("+-") != std::string::npos;
        const bool updates = (body[after + 1] == "=" || body[after + 2] == "=") &&
                             body[after].find_first_of("+-*/%&|^<>") != std::string::npos &&
                             !compares;
        is_written |= assigns || steps || updates || body[after] == ".";
        is_read |= !assigns;
    }
    if (is_read == is_written) return Role::inout;
    return is_read ? Role::in : Role::out;
}

bool is_indexed_by_group(const KernelSignature& kernel, const std::string& buffer) {
    return has_run(kernel.body, {buffer, "[", "get_group_id", "(", "0", ")", "]"});
}

}  // namespace ktune
