#include <fmt/core.h>
#include <array>

#include <algorithm>

#include "tuner/base/by_kind.hpp"
#include "tuner/plan/struct_layout.hpp"
#include "tuner/spec/sources/declaration.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_launch_arguments = 256;

bool is_macro(const std::string& word, const KernelSource& source, const StepEntry& step) {
    return std::ranges::count(source.definitions, word, &Definition::name) != 0 ||
           std::ranges::count(step.macros, word, &MacroEntry::name) != 0;
}

/// The word for an image or a sampler in an argument's type, such as `image2d_t`, or nothing.
std::string_view opaque_type(const KernelArgument& argument) {
    for (const auto word : code_tokens(argument.type)) {
        const bool is_image = word.size() > 8 && word.starts_with("image") && word[6] == 'd' &&
                              word[5] >= '1' && word[5] <= '3' && word.ends_with("_t");
        if (is_image || word == "sampler_t") return word;
    }
    return {};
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
        if (auto* named = std::get_if<NamedEntry>(&argument)) {
            named->read_only =
                declared_->read_only || (opaque_type(*declared_).starts_with("image") &&
                                         declared_->type.find("write") == std::string::npos);
        }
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

    /// `null` is no buffer, unless the Spec has given the name to something.
    [[nodiscard]] bool is_passed(const std::string& name) const {
        return names_.is_argument(name) || (name == "null" && !names_.has_value(name));
    }

    /// `hit(0.5, n - 1)`
    [[nodiscard]] CastEntry struct_cast(const OuterCall& call) const {
        const auto numbers = lanes_of(body_.structs.at(call.name)).size();
        if (call.arguments.size() != numbers) {
            field_.fail(fmt::format("{} takes {} values, one for each number in it, not {}",
                                    call.name, numbers, call.arguments.size()));
        }
        CastEntry cast{.type = formula(Expr(call.name))};
        for (const auto& lane : call.arguments) cast.lanes.push_back(formula(lane));
        return cast;
    }

    ArgumentEntry parse() {
        const auto text = names_.with_struct_sizes(field_.value().text());
        if (names_.is_argument(text)) return NamedEntry{formula(Expr(text))};
        if (text.starts_with('(') && find_type(text.substr(1, text.find(')') - 1))) {
            field_.fail(fmt::format("a cast is written {}(n)", text.substr(1, text.find(')') - 1)));
        }
        const auto call =
            parse_call(text, [&](const std::string& name) { return names_.resolve(name); });
        if (call && call->name == "local") {
            if (body_.language == Language::cuda)
                field_.fail(
                    "in CUDA, shared memory is no argument; give the launch shared = \"BYTES\"");
            if (call->arguments.size() != 1)
                field_.fail("local takes the number of bytes, as in local(4 * tpb)");
            return LocalEntry{formula(call->arguments[0])};
        }
        if (call && body_.structs.contains(call->name)) return struct_cast(*call);
        if (call && (find_type(call->name) || names_.has_value(call->name))) {
            if (call->arguments.empty())
                field_.fail(fmt::format("{0} takes a value, as in {0}(1)", call->name));
            const auto type = find_type(call->name) ? Expr(call->name) : names_.resolve(call->name);
            CastEntry cast{.type = formula(type)};
            for (const auto& lane : call->arguments) cast.lanes.push_back(formula(lane));
            return cast;
        }
        if (call && declared_ != nullptr &&
            (declared_->type == call->name || declared_->type == "struct " + call->name)) {
            field_.fail(
                fmt::format("the Spec does not know the type {0}; for a struct, list its "
                            "fields under [structs], as in {0} = [\"float x\", \"int n\"]",
                            call->name));
        }
        const auto pick = parse_expr(text, [&](const std::string& name) {
            return is_passed(name) ? Expr(name) : names_.resolve(name, names_.arguments());
        });
        for (const auto& branch : pick.branches()) {
            const auto name = constant_of(branch);
            if (name && is_passed(name->text())) continue;
            const auto type = declared_ == nullptr ? std::nullopt : find_type(declared_->type);
            field_.fail(
                fmt::format("\"{0}\" is no buffer or scalar; a number needs its type around all of "
                            "it, as in \"{1}({0})\"",
                            text, type ? to_text(*type) : "int"));
        }
        return NamedEntry{formula(pick)};
    }

    [[nodiscard]] std::string misfit(std::string_view wanted) const {
        return fmt::format("the kernel's argument {} takes {}, not \"{}\"", declared_->name, wanted,
                           field_.held.text());
    }

    [[noreturn]] void refuse(std::string_view wanted) const { field_.fail(misfit(wanted)); }

    void require_each_name(const NamedEntry& named) const {
        for (const auto& branch : named.name.expr.branches()) {
            const auto name = branch.evaluate({}).text();
            const auto buffer = place_of(body_.buffers, name);
            if (const auto scalar = place_of(body_.scalars, name)) {
                require_scalar(body_.scalars[*scalar]);
            } else if (place_of(body_.samplers, name)) {
                require_opaque("sampler_t", "a sampler");
            } else if (buffer && !body_.buffers[*buffer].image.empty()) {
                require_opaque(fmt::format("image{}d_t", body_.buffers[*buffer].image.size()),
                               "an image");
            } else {
                require_space("global");
            }
        }
    }

    /// `given` is the type of what is passed, and is empty unless that is an image or a sampler.
    /// A driver may take any eight bytes for one of those, and crash on them.
    void require_opaque(std::string_view given, std::string_view what = "") const {
        const auto wanted = opaque_type(*declared_);
        if (wanted == given) return;
        if (wanted.empty()) {
            const auto value = declared_value();
            // A macro or a typedef may hide the type, and then the driver is asked.
            if (!value && !declared_->is_pointer) return;
            field_.fail(fmt::format(
                "{}, which is {}",
                misfit(value ? "a value of type " + to_text(*value) : "a pointer"), what));
        }
        constexpr std::array<std::string_view, 3> extents{R"("w")", R"("w", "h")",
                                                          R"("w", "h", "d")"};
        std::string message;
        if (wanted == "sampler_t") {
            message = misfit("a sampler") + "; declare one under [samplers]";
        } else if (wanted.size() == std::string_view("image2d_t").size()) {
            message = fmt::format(
                "{}; give a buffer image = [{}] and channels = \"rgba\" in place of its size",
                misfit(fmt::format("an {}", wanted)), extents.at(wanted[5] - '1'));
        } else {
            message = fmt::format(
                "the kernel's argument {} is an {}, which a Spec cannot describe; "
                "tune it with a Study",
                declared_->name, wanted);
        }
        if (!body_.late_fault) body_.late_fault = {field_.place, message};
    }

    void require_scalar(const ScalarEntry& scalar) const {
        if (scalar.bytes.empty()) return require_value_of(scalar.type);
        require_space("");
        const auto wanted = declared_value();
        if (wanted && wanted->size_bytes() != scalar.bytes.size())
            refuse(fmt::format("the {} bytes of a {}", wanted->size_bytes(), to_text(*wanted)));
    }

    /// `given` is "global" for a buffer, and empty for a value.
    void require_space(std::string_view given) const {
        require_opaque("");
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
        if (body_.structs.contains(word->text())) refuse("a value of type " + to_text(*wanted));
        const auto given = parse_type(word->text());
        const auto is_float = [](const Type& some) { return some.kind == Type::Kind::floating; };
        if (is_float(given) != is_float(*wanted) || given.lane_bytes != wanted->lane_bytes ||
            given.size_bytes() != wanted->size_bytes()) {
            refuse("a value of type " + to_text(*wanted));
        }
    }

    [[nodiscard]] std::optional<Type> declared_value() const {
        const auto type = declared_->is_pointer ? std::nullopt : find_type(declared_->type);
        // OpenCL C has no bfloat16, so that name is the source's own.
        return type && type->bfloat ? std::nullopt : type;
    }

    SpecNames& names_;
    SpecBody& body_;
    const Field& field_;
    const KernelArgument* declared_;
    unsigned may_read_;
};

/// Notes which outputs of a plain type the kernel writes as structs.
void note_kernel_struct(SpecReading& reading, const StepEntry& step,
                        const KernelArgument& declared) {
    const auto* named = std::get_if<NamedEntry>(&step.arguments.back());
    const auto& source = reading.body.sources[step.source];
    if (named == nullptr || !declared.is_pointer || declared.read_only ||
        find_type(declared.type) || !source.names.contains("struct"))
        return;
    const auto [structs, is_new] = reading.source_structs.try_emplace(step.source);
    if (is_new) structs->second = find_plain_structs(source.text);
    const auto found = structs->second.find(declared.type);
    if (found == structs->second.end()) return;
    for (const auto& branch : named->name.expr.branches()) {
        if (const auto place = place_of(reading.body.buffers, branch.evaluate({}).text()))
            reading.body.buffers[*place].kernel_struct = found->second;
    }
}

}  // namespace

void read_launch_arguments(SpecReading& reading, const Field& launch, StepEntry& step,
                           unsigned may_read) {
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
    auto& arguments = step.arguments;
    for (const auto& field : fields) {
        const auto* declared =
            signature == nullptr ? nullptr : &signature->arguments[arguments.size()];
        arguments.push_back(at_place(field.place, [&] {
            return ArgumentReader(reading, field, declared, may_read).read();
        }));
        if (declared == nullptr) continue;
        step.argument_types.push_back(declared->type);
        note_kernel_struct(reading, step, *declared);
    }
}

}  // namespace ktune
