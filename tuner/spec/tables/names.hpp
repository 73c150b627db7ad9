#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/spec/body.hpp"
#include "tuner/spec/field.hpp"

namespace ktune {

/// The names that a Spec declares, through which its expressions are read. It gives each variable
/// a slot in `body`. Everything here throws SpecError.
class SpecNames {
public:
    /// `root` and `body` must outlive it.
    SpecNames(const Field& root, SpecBody& body);

    /// `may_read` is a set of VariableKinds. `hints` are further words to suggest for a wrong name.
    [[nodiscard]] Formula read(const Field& field, unsigned may_read,
                               const std::vector<std::string>& hints = {});

    [[nodiscard]] std::optional<Formula> read_at(const Field& table, std::string_view key,
                                                 unsigned may_read);

    /// A struct, an OpenCL type, or an expression that gives an OpenCL type.
    [[nodiscard]] Formula read_type(const Field& field, unsigned may_read);

    /// Puts a number in place of each `sizeof(STRUCT)`, since expressions know no structs.
    [[nodiscard]] std::string with_struct_sizes(std::string text) const;

    /// Refuses `expr`, which stands in `field`, if it reads what it may not.
    [[nodiscard]] Formula checked(const Field& field, Expr expr, unsigned may_read) const;

    /// What a name stands for. Throws InputError, which has no place yet.
    [[nodiscard]] Expr resolve(const std::string& name, const std::vector<std::string>& hints = {});

    /// Whether `name` is a param, a size, a choice or a `[let]`.
    [[nodiscard]] bool has_value(const std::string& name) const { return values_.contains(name); }

    /// Whether `name` is a buffer, a scalar or a sampler.
    [[nodiscard]] bool is_argument(const std::string& name) const;

    [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }

    /// The set of VariableKinds that `expr` reads.
    [[nodiscard]] unsigned kinds_read(const Expr& expr) const;

private:
    struct Named {
        std::optional<Expr> expr;
        const Field* let = nullptr;  ///< Is read at its first use, so that order is free.
    };

    void declare(const Field& field, std::string_view table);
    Expr add_variable(const std::string& name, VariableKind kind);
    Expr resolve_let(const Field& let);
    Expr resolve_device(const std::string& name);

    SpecBody& body_;
    std::map<std::string, std::string> declared_;  ///< Each name's table.
    std::map<std::string, Named> values_;
    std::vector<std::string> arguments_;
    std::vector<VariableKind> kinds_;  ///< By slot.
    std::vector<std::string> open_lets_;
};

}  // namespace ktune
