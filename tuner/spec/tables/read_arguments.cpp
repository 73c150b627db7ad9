#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/by_kind.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_launch_arguments = 256;

bool is_macro(const std::string& word, const KernelSource& source, const StepEntry& step) {
    return std::ranges::count(source.definitions, word, &Definition::name) != 0 ||
           std::ranges::count(step.macros, word, &MacroEntry::name) != 0;
}

/// Null unless the kernel's arguments are the same whatever the preprocessor does.
const KernelSignature* certain_signature(const KernelSource& source, const StepEntry& step) {
    if (std::ranges::count(source.kernels, step.kernel, &KernelSignature::name) != 1 ||
        is_macro(step.kernel, source, step))
        return nullptr;
    const auto& kernel = *std::ranges::find(source.kernels, step.kernel, &KernelSignature::name);
    const auto is_plain = [&](const KernelArgument& argument) {
        return !argument.type.empty() && argument.type.find('(') == std::string::npos &&
               !is_macro(argument.name, source, step);
    };
    return !kernel.conditional && std::ranges::all_of(kernel.arguments, is_plain) ? &kernel
                                                                                  : nullptr;
}

/// Nothing unless `expr` is a constant.
std::optional<Value> constant_of(const Expr& expr) {
    return expr.reads().empty() ? std::optional(expr.evaluate({})) : std::nullopt;
}

class ArgumentReader {
public:
    ArgumentReader(SpecReading& reading, const Field& field, const KernelArgument* declared,
                   unsigned may_read)
        : names_(reading.names),
          body_(reading.body),
          field_(field),
          declared_(declared),
          may_read_(may_read) {}

    ArgumentEntry read() {
        auto argument = parse();
        if (declared_ == nullptr) return argument;
        if (auto* named = std::get_if<NamedEntry>(&argument))
            named->read_only = declared_->read_only;
        by_kind(
            argument, [&](const NamedEntry& named) { require_each_name(named); },
            [&](const CastEntry& cast) { require_value_of(cast.type); },
            [&](const LocalEntry&) { require_space("local"); });
        return argument;
    }

private:
    [[nodiscard]] Formula formula(Expr expr) const {
        return names_.checked(field_, std::move(expr), may_read_);
    }

    ArgumentEntry parse() {
        const auto text = field_.value().text();
        if (names_.is_argument(text)) return NamedEntry{formula(Expr(text))};
        if (text.starts_with('(') && find_type(text.substr(1, text.find(')') - 1))) {
            field_.fail(fmt::format("a cast is written {}(n)", text.substr(1, text.find(')') - 1)));
        }
        const auto call =
            parse_call(text, [&](const std::string& name) { return names_.resolve(name); });
        if (call && call->name == "local") {
            if (call->arguments.size() != 1)
                field_.fail("local takes the number of bytes, as in local(4 * tpb)");
            return LocalEntry{formula(call->arguments[0])};
        }
        if (call && (find_type(call->name) || names_.has_value(call->name))) {
            if (call->arguments.empty())
                field_.fail(fmt::format("{0} takes a value, as in {0}(1)", call->name));
            const auto type = find_type(call->name) ? Expr(call->name) : names_.resolve(call->name);
            CastEntry cast{.type = formula(type)};
            for (const auto& lane : call->arguments) cast.lanes.push_back(formula(lane));
            return cast;
        }
        const auto pick = parse_expr(text, [&](const std::string& name) {
            return names_.is_argument(name) ? Expr(name) : names_.resolve(name, names_.arguments());
        });
        for (const auto& branch : pick.branches()) {
            const auto name = constant_of(branch);
            if (name && names_.is_argument(name->text())) continue;
            const auto type = declared_ == nullptr ? std::nullopt : find_type(declared_->type);
            field_.fail(
                fmt::format("\"{0}\" is no buffer or scalar; a number needs its type around all of "
                            "it, as in \"{1}({0})\"",
                            text, type ? to_text(*type) : "int"));
        }
        return NamedEntry{formula(pick)};
    }

    [[noreturn]] void refuse(std::string_view wanted) const {
        field_.fail(fmt::format("the kernel's argument {} takes {}, not \"{}\"", declared_->name,
                                wanted, field_.held.text()));
    }

    void require_each_name(const NamedEntry& named) const {
        for (const auto& branch : named.name.expr.branches()) {
            const auto scalar =
                std::ranges::find(body_.scalars, branch.evaluate({}).text(), &ScalarEntry::name);
            if (scalar == body_.scalars.end()) {
                require_space("global");
            } else {
                require_value_of(scalar->type);
            }
        }
    }

    /// `given` is "global" for a buffer, and empty for a value.
    void require_space(std::string_view given) const {
        const auto& space = declared_->space;
        if (space == "local" && given != "local") refuse("local(BYTES)");
        if ((space == "global" || space == "constant") && given != "global") refuse("a buffer");
        // A macro or a typedef may hide a pointer, or its address space.
        if (const auto type = declared_value(); type && !given.empty())
            refuse("a value of type " + to_text(*type));
    }

    void require_value_of(const Formula& type) const {
        require_space("");
        const auto wanted = declared_value();
        const auto word = constant_of(type.expr);
        if (!wanted || !word) return;
        const auto given = parse_type(word->text());
        const auto is_float = [](const Type& some) { return some.kind == Type::Kind::floating; };
        if (is_float(given) != is_float(*wanted) || given.lane_bytes != wanted->lane_bytes ||
            given.size_bytes() != wanted->size_bytes()) {
            refuse("a value of type " + to_text(*wanted));
        }
    }

    [[nodiscard]] std::optional<Type> declared_value() const {
        return declared_->is_pointer ? std::nullopt : find_type(declared_->type);
    }

    SpecNames& names_;
    const SpecBody& body_;
    const Field& field_;
    const KernelArgument* declared_;
    unsigned may_read_;
};

}  // namespace

std::vector<ArgumentEntry> read_launch_arguments(SpecReading& reading, const Field& launch,
                                                 const StepEntry& step, unsigned may_read) {
    const auto* signature = certain_signature(reading.body.sources[step.source], step);
    const auto fields = launch.list_at("args", most_launch_arguments);
    if (signature != nullptr && signature->arguments.size() != fields.size()) {
        std::string declared;
        for (const auto& argument : signature->arguments)
            declared += (declared.empty() ? "" : ", ") + argument.name;
        const auto* list = launch.find("args");
        (list == nullptr ? launch : *list)
            .fail(fmt::format("the kernel is {}({}), so args needs {}, not {}", step.kernel,
                              declared, signature->arguments.size(), fields.size()));
    }
    std::vector<ArgumentEntry> arguments;
    for (const auto& field : fields) {
        const auto* declared =
            signature == nullptr ? nullptr : &signature->arguments[arguments.size()];
        arguments.push_back(at_place(field.place, [&] {
            return ArgumentReader(reading, field, declared, may_read).read();
        }));
    }
    return arguments;
}

}  // namespace ktune
