#include "tuner/spec/explain/sized_plan.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "tuner/expr/node.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/spec/scope.hpp"

namespace ktune {
namespace {

/// Tells how formulas depend on the sizes, while the choices and the device stay as they are.
class SizeReader {
public:
    SizeReader(const Spec& spec, const Problem& problem, const Device& device)
        : spec_(spec), scope_(spec, problem, device) {}

    [[nodiscard]] Json sizes() const {
        auto sizes = Json::object();
        for (std::size_t place = 0; place < spec_.problem.size(); ++place) {
            if (!spec_.problem[place].choices.empty()) continue;
            const auto& entry = scope_.body().problem[place];
            sizes[spec_.problem[place].name] = {
                {"value", *scope_.slots()[entry.slot]},
                {"follows", names(size_slots(entry.default_value.expr))}};
        }
        return sizes;
    }

    [[nodiscard]] Json factors(const BufferEntry& buffer) const {
        auto factors = Json::array();
        for (const auto& side : buffer.image) factors.push_back(factor(side.expr));
        if (buffer.image.empty()) split(buffer.size.expr, factors);
        return factors;
    }

private:
    [[nodiscard]] std::vector<std::size_t> size_slots(const Expr& expr) const {
        const auto read = expr.reads();
        std::vector<std::size_t> slots;
        for (std::size_t place = 0; place < spec_.problem.size(); ++place) {
            const auto slot = scope_.body().problem[place].slot;
            if (spec_.problem[place].choices.empty() && std::ranges::count(read, slot) != 0)
                slots.push_back(slot);
        }
        return slots;
    }

    [[nodiscard]] std::vector<std::string> names(const std::vector<std::size_t>& slots) const {
        std::vector<std::string> names;
        names.reserve(slots.size());
        for (const auto slot : slots) names.push_back(scope_.body().book.variables[slot]);
        return names;
    }

    [[nodiscard]] bool is_fixed(const Expr& expr) const { return size_slots(expr).empty(); }

    /// The arm that counts, where no size has a say in which does.
    [[nodiscard]] const ExprNode& chosen(const Expr& expr) const {
        const auto& node = *expr.root();
        if (node.kind != ExprNode::Kind::conditional || !is_fixed(node.operands[0])) return node;
        return chosen(node.operands[node.operands[0].holds(scope_.slots()) ? 1 : 2]);
    }

    [[nodiscard]] bool is_linear(const Expr& expr) const {
        const auto& node = chosen(expr);
        const auto fixed = [&](const Expr& part) { return is_fixed(part); };
        if (node.kind == ExprNode::Kind::variable || std::ranges::all_of(node.operands, fixed))
            return true;
        const bool keeps_lines = node.name == "+" || node.name == "-" ||
                                 (node.name == "*" && std::ranges::any_of(node.operands, fixed));
        return keeps_lines && std::ranges::all_of(
                                  node.operands, [&](const Expr& part) { return is_linear(part); });
    }

    void split(const Expr& expr, Json& factors) const {
        const auto& node = chosen(expr);
        const auto is_count = [&](const Expr& part) {
            return part.integer(scope_.slots()).value_or(-1) >= 0;
        };
        if (node.name == "*" && std::ranges::all_of(node.operands, is_count)) {
            for (const auto& part : node.operands) split(part, factors);
        } else {
            factors.push_back(factor(expr));
        }
    }

    /// `expr` must give a whole number from 0.
    [[nodiscard]] Json factor(const Expr& expr) const {
        const auto slots = size_slots(expr);
        const auto value = expr.integer(scope_.slots()).value_or(0);
        Json factor{{"value", value}, {"sizes", names(slots)}};
        if (slots.size() != 1 || !is_linear(expr)) return factor;
        const auto size = scope_.slots()[slots[0]]->integer();
        if (size == std::numeric_limits<std::int64_t>::max()) return factor;
        auto next = scope_;
        next.set(slots[0], size + 1);
        if (const auto grown = expr.integer(next.slots()).value_or(0); grown > value)
            factor["step"] = grown - value;
        return factor;
    }

    const Spec& spec_;
    SpecScope scope_;
};

}  // namespace

Json sized_plan(const Spec& spec, const Problem& problem, const Device& device,
                const Config& config) {
    Json plan = make_plan(spec, problem, device, config);
    const SizeReader reader(spec, problem, device);
    plan["sizes"] = reader.sizes();
    for (std::size_t place = 0; place < spec.body->buffers.size(); ++place) {
        const auto& buffer = spec.body->buffers[place];
        if (buffer.role != Role::scratch)
            plan["buffers"][place]["factors"] = reader.factors(buffer);
    }
    return plan;
}

}  // namespace ktune
