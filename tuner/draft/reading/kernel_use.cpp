#include "tuner/draft/reading/kernel_use.hpp"

#include <algorithm>
#include <utility>

namespace ktune {
namespace {

/// Deeper statements and expressions count as unknown, which keeps the stack small.
constexpr int deepest_reading = 200;

bool is_among(const std::string& token, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, token) != 0;
}

bool is_update(const std::string& token) {
    return is_among(token,
                    {"++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="});
}

/// What stands in the bracket that opens at `place`.
TokenSpan inside_of(TokenSpan tokens, std::size_t place) {
    const auto end = token_end(tokens, place);
    return end < place + 2 ? TokenSpan() : tokens.subspan(place + 1, end - place - 2);
}

TokenSpan unbracketed(TokenSpan tokens) {
    while (!tokens.empty() && tokens[0] == "(" && token_end(tokens, 0) == tokens.size())
        tokens = inside_of(tokens, 0);
    return tokens;
}

/// The place of the last of `signs` that stands between two operands, in no bracket; else 0.
std::size_t last_operator(TokenSpan tokens, std::initializer_list<std::string_view> signs) {
    std::size_t found = 0;
    for (std::size_t place = 0; place < tokens.size(); place = token_end(tokens, place)) {
        if (place > 0 && is_among(tokens[place], signs) &&
            !is_among(tokens[place - 1], {"+", "-", "*", "/", "%", "=", "(", ","}))
            found = place;
    }
    return found;
}

/// Skips what asks the compiler to unroll the next loop.
std::size_t after_hints(TokenSpan tokens, std::size_t place) {
    while (place < tokens.size() && is_among(tokens[place], {"_Pragma", "__attribute__"}))
        place = token_end(tokens, place + 1);
    return place;
}

std::size_t statement_end(TokenSpan tokens, std::size_t place, int depth = 0) {
    place = after_hints(tokens, place);
    if (place >= tokens.size() || tokens[place] == "{") return token_end(tokens, place);
    if (depth < deepest_reading &&
        is_among(tokens[place], {"if", "for", "while", "switch", "do"})) {
        const auto body = tokens[place] == "do" ? place + 1 : token_end(tokens, place + 1);
        const auto end = statement_end(tokens, body, depth + 1);
        const bool goes_on =
            tokens[place] == "do" ||
            (tokens[place] == "if" && end < tokens.size() && tokens[end] == "else");
        return goes_on ? statement_end(tokens, end + 1, depth + 1) : end;
    }
    while (place < tokens.size() && tokens[place] != ";") place = token_end(tokens, place);
    return token_end(tokens, place);
}

std::string written_text(TokenSpan tokens) {
    std::string text;
    for (const auto& token : tokens) {
        const bool is_spaced =
            is_among(token, {"+", "-", "*", "/", "%", "<<", ">>", "&", "?", ":"});
        text += is_spaced ? ' ' + token + ' ' : token == "," ? ", " : token;
    }
    return text;
}

class BodyReader {
public:
    BodyReader(const KnownValues& known, const std::set<std::string>& buffers) : scope_{known, {}} {
        for (const auto& name : buffers) use_.buffers[name] = {};
    }

    KernelUse read(const OutlinedFunction& kernel) {
        const auto& head = kernel.head;
        const std::size_t place = std::ranges::find(head, "reqd_work_group_size") - head.begin();
        if (place < head.size()) {
            for (const auto side : split_tokens(inside_of(head, place + 1), ","))
                use_.required.push_back(value_of(side));
        }
        read_statement(kernel.body, 0);
        for (auto& buffer : use_.buffers) buffer.second.escapes |= kernel.body.empty();
        return use_;
    }

private:
    struct Scope {
        KnownValues values;
        std::vector<Limit> limits;
    };

    Polynomial unknown() { return Polynomial("@v" + std::to_string(++unknowns_)); }

    Polynomial unknown_below(const Polynomial& bound) {
        return scope_.limits.emplace_back(Limit{unknown(), bound}).value;
    }

    Polynomial value_of(TokenSpan tokens, int depth = 0) {
        tokens = unbracketed(tokens);
        if (tokens.empty() || depth > deepest_reading ||
            last_operator(tokens, {"?", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "&&", "||",
                                   ">>", "=", ","}) != 0)
            return unknown();
        auto place = last_operator(tokens, {"<<"});
        if (place == 0) place = last_operator(tokens, {"+", "-"});
        if (place == 0) place = last_operator(tokens, {"*", "/", "%"});
        if (place == 0) return operand(tokens, depth + 1);
        const auto left = value_of(tokens.first(place), depth + 1);
        const auto right = value_of(tokens.subspan(place + 1), depth + 1);
        const auto& sign = tokens[place];
        if (sign == "*") return left * right;
        if (sign == "-") return left - right;
        if (sign == "%") return unknown_below(right);
        if (sign == "+") return sum_of(left, right);
        const auto shift = whole_token(right.text()).value_or(-1);
        return sign == "<<" && shift >= 0 && shift < 30 ? left * (1 << shift) : unknown();
    }

    /// A global index that is put together from the group's is the same index.
    static Polynomial sum_of(const Polynomial& left, const Polynomial& right) {
        auto sum = left + right;
        for (const std::string axis : {"0", "1", "2"}) {
            sum = sum.replace(
                Polynomial("@w" + axis) * Polynomial("@s" + axis) + Polynomial("@l" + axis),
                Polynomial("@g" + axis));
        }
        return sum;
    }

    Polynomial operand(TokenSpan tokens, int depth) {
        if (tokens[0] == "-") return 0 - value_of(tokens.subspan(1), depth);
        if (tokens[0] == "(")
            return value_of(tokens.subspan(token_end(tokens, 0)), depth);  // Cast.
        if (const auto number = whole_token(tokens[0]); number && tokens.size() == 1)
            return *number;
        if (tokens.size() < 3 || tokens[1] != "(" || token_end(tokens, 1) != tokens.size()) {
            const auto found = scope_.values.find(written_text(tokens));
            return found == scope_.values.end() ? unknown() : found->second;
        }
        std::vector<Polynomial> given;
        for (const auto part : split_tokens(inside_of(tokens, 1), ","))
            given.push_back(value_of(part, depth));
        static const std::map<std::string, std::string> indices{{"get_global_id", "@g"},
                                                                {"get_group_id", "@w"},
                                                                {"get_local_id", "@l"},
                                                                {"get_local_size", "@s"}};
        const auto& name = tokens[0];
        if (indices.contains(name) && is_among(given[0].text(), {"0", "1", "2"}))
            return Polynomial(indices.at(name) + given[0].text());
        if (name == "mul24" && given.size() == 2) return given[0] * given[1];
        if (name == "mad24" && given.size() == 3) return sum_of(given[0] * given[1], given[2]);
        if (name == "min" && !given[0].varies()) return unknown_below(given[0] + 1);
        return name == "min" || name == "clamp" ? unknown_below(given.back() + 1) : unknown();
    }

    /// Adds the limits that follow from a test's being `truth`, and gives them.
    std::vector<Limit> assume(TokenSpan test, bool truth, int depth = 0) {
        test = unbracketed(test);
        if (test.empty() || depth > deepest_reading) return {};
        if (test[0] == "!" && token_end(test, 1) == test.size())
            return assume(test.subspan(1), !truth, depth + 1);
        std::vector<Limit> limits;
        if (last_operator(test, {"?"}) != 0) return limits;
        const std::string joint = last_operator(test, {"||"}) != 0 ? "||" : "&&";
        if (const auto parts = split_tokens(test, joint); parts.size() > 1) {
            if (truth != (joint == "&&")) return limits;
            for (const auto part : parts) {
                const auto more = assume(part, truth, depth + 1);
                limits.insert(limits.end(), more.begin(), more.end());
            }
            return limits;
        }
        const auto place = last_operator(test, {"<", "<=", ">", ">="});
        if (place == 0 || last_operator(test, {"==", "!=", "&", "|"}) != 0) return limits;
        Limit limit{value_of(test.first(place)), value_of(test.subspan(place + 1))};
        if ((test[place][0] == '<') != truth) std::swap(limit.value, limit.bound);
        if ((test[place].size() == 2) == truth) limit.bound = limit.bound + 1;
        use_.has_other_tests |= limit.bound.has("@v");
        if (!limit.value.varies()) return limits;
        scope_.limits.push_back(limit);
        use_.limits.push_back(limit);
        return {limit};
    }

    /// Whatever `tokens` may change has moved by an unknown amount.
    void forget_changed(TokenSpan tokens) {
        std::set<std::string> changed;
        for (std::size_t place = 0; place < tokens.size(); ++place) {
            auto after = place + 1;
            while (after < tokens.size() && is_among(tokens[after], {".", ")"}))
                after += tokens[after] == "." ? 2 : 1;
            const auto next = after < tokens.size() ? tokens[after] : "";
            if (is_update(next) || next == "=" ||
                (place > 0 && is_among(tokens[place - 1], {"++", "--"})) ||
                takes_address(tokens, place))
                changed.insert(tokens[place]);
        }
        for (auto& [name, value] : scope_.values) {
            if (changed.contains(name.substr(0, name.find('.')))) value = value + unknown();
        }
    }

    static bool takes_address(TokenSpan tokens, std::size_t place) {
        while (place > 0 && tokens[place - 1] == "(") --place;
        return place > 0 && tokens[place - 1] == "&" &&
               (place == 1 || is_among(tokens[place - 2], {"(", ",", "=", ")", "?", ":"}));
    }

    void note_accesses(TokenSpan tokens) {
        use_.has_other_tests |= std::ranges::count(tokens, "?") != 0;
        for (std::size_t place = 0; place < tokens.size(); ++place) {
            const auto found = use_.buffers.find(tokens[place]);
            if (found == use_.buffers.end() ||
                (place > 0 && is_among(tokens[place - 1], {".", "->"})))
                continue;
            auto& buffer = found->second;
            auto after = place + 1;
            if (after == tokens.size() || !is_among(tokens[after], {"[", "->"})) {
                buffer.escapes = true;
                continue;
            }
            buffer.escapes |= takes_address(tokens, place);
            const auto index = tokens[after] == "[" ? value_of(inside_of(tokens, after)) : 0;
            buffer.accesses.push_back(
                {index, scope_.limits,
                 written_text(tokens.subspan(place, token_end(tokens, after) - place))});
            while (after < tokens.size() && is_among(tokens[after], {"[", ".", "->", ")"}))
                after = is_among(tokens[after], {".", "->"}) ? after + 2 : token_end(tokens, after);
            const auto next = after < tokens.size() ? tokens[after] : "";
            buffer.is_read |= next != "=";
            buffer.is_written |= next == "=" || is_update(next) ||
                                 (place > 0 && is_among(tokens[place - 1], {"++", "--"}));
        }
    }

    void read_expression(TokenSpan tokens) {
        for (const auto part : split_tokens(tokens, ",")) {
            note_accesses(part);
            const auto sides = split_tokens(part, "=");
            const auto target = sides[0];
            const auto assigned = sides.size() == 2 ? value_of(sides[1]) : unknown();
            // A vector that is written out, as in `(int2)(x, y)`, has a value in each lane.
            std::vector<Polynomial> lanes;
            if (sides.size() == 2 && sides[1].size() > 3 && sides[1][1] == "int2") {
                for (const auto lane : split_tokens(inside_of(sides[1], 3), ","))
                    lanes.push_back(value_of(lane));
            }
            forget_changed(part);
            if (sides.size() == 1 || target.empty() || !is_word_token(target.back())) continue;
            const bool is_member = target.size() > 2 && is_among(target.rbegin()[1], {".", "->"});
            const auto name = written_text(target.last(is_member ? 3 : 1));
            scope_.values[name] = assigned;
            for (std::size_t lane = 0; lanes.size() == 2 && lane < 2; ++lane)
                scope_.values[name + '.' + "xy"[lane]] = lanes[lane];
        }
    }

    void read_if(TokenSpan tokens, int depth) {
        const auto test = inside_of(tokens, 1);
        const auto start = token_end(tokens, 1);
        const auto end = statement_end(tokens, start);
        const auto body = tokens.subspan(start, end - start);
        const auto last = body.size() > 2 ? body.last(body.back() == "}" ? 3 : 2)[0] : "";
        const bool leaves =
            is_among(body.size() == 2 ? body[0] : last, {"return", "continue", "break"}) &&
            std::ranges::count(body, "if") == 0;
        const auto outer = scope_;
        // The limits that count for the grid are those of the branch that does the work.
        const auto limits = assume(test, !leaves);
        use_.has_other_tests |= limits.empty() || std::ranges::any_of(limits, [](auto& limit) {
                                    return !limit.value.has("@g") && !limit.value.has("@w");
                                });
        note_accesses(test);
        if (leaves) scope_ = outer;
        read_statement(body, depth);
        scope_ = outer;
        if (end < tokens.size()) {
            assume(test, false);
            read_statement(tokens.subspan(end + 1), depth);
            scope_ = outer;
        }
        forget_changed(tokens);
        if (leaves) scope_.limits.insert(scope_.limits.end(), limits.begin(), limits.end());
    }

    void read_loop(TokenSpan tokens, int depth) {
        const auto outer = scope_;
        const auto head = split_tokens(inside_of(tokens, 1), ";");
        if (head.size() == 3) read_expression(head[0]);
        forget_changed(tokens.subspan(2 + (head.size() == 3 ? head[0].size() : 0)));
        const auto test = head[head.size() / 2];
        note_accesses(test);
        const auto limits = assume(test, true);
        use_.has_other_tests |= limits.empty();
        use_.loop_limits.insert(use_.loop_limits.end(), limits.begin(), limits.end());
        read_statement(tokens.subspan(token_end(tokens, 1)), depth);
        if (head.size() == 3) note_accesses(head[2]);
        scope_ = outer;
        forget_changed(tokens);
    }

    void read_statement(TokenSpan tokens, int depth) {
        tokens = tokens.subspan(after_hints(tokens, 0));
        if (tokens.size() < 2) return;
        if (depth > deepest_reading || is_among(tokens[0], {"do", "switch", "goto"}) ||
            tokens[1] == ":") {
            use_.has_other_tests = true;
            forget_changed(tokens);
            note_accesses(tokens);
        } else if (tokens[0] == "{") {
            const auto outer = scope_;
            const auto block = inside_of(tokens, 0);
            for (std::size_t place = 0, end = 0; place < block.size(); place = end) {
                end = statement_end(block, place);
                read_statement(block.subspan(place, end - place), depth + 1);
            }
            scope_ = outer;
            forget_changed(tokens);
        } else if (tokens[0] == "if") {
            read_if(tokens, depth + 1);
        } else if (tokens[0] == "for" || tokens[0] == "while") {
            read_loop(tokens, depth + 1);
        } else {
            read_expression(tokens.first(tokens.size() - 1));
        }
    }

    Scope scope_;
    KernelUse use_;
    std::size_t unknowns_ = 0;
};

}  // namespace

KernelUse read_kernel_use(const OutlinedFunction& kernel, const KnownValues& known,
                          const std::set<std::string>& buffers) {
    return BodyReader(known, buffers).read(kernel);
}

}  // namespace ktune
