#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ktune {

/// A sum of products of names, such as `row * cols + col`. A name that begins with `@` varies
/// while a kernel runs, and any other is an argument or a macro.
struct Polynomial {
    /// The factors of each term, sorted, with its coefficient, which is never 0.
    std::map<std::vector<std::string>, std::int64_t> terms;

    Polynomial() = default;
    Polynomial(std::int64_t number);
    explicit Polynomial(const std::string& name);

    /// Whether a factor begins with `start`.
    [[nodiscard]] bool has(const std::string& start) const;
    [[nodiscard]] bool names(const std::string& name) const;
    [[nodiscard]] bool varies() const { return has("@"); }
    [[nodiscard]] bool subtracts() const;

    /// What `name` is multiplied by.
    [[nodiscard]] Polynomial coefficient(const std::string& name) const;
    [[nodiscard]] Polynomial with(const std::string& name, const Polynomial& value) const;

    /// With `value` in the place of one multiple of `part`, if there is one.
    [[nodiscard]] Polynomial replace(const Polynomial& part, const Polynomial& value) const;

    /// As an expression of a Spec.
    [[nodiscard]] std::string text() const;
    /// The same, in brackets if it is a sum.
    [[nodiscard]] std::string factor_text() const;

    friend bool operator==(const Polynomial&, const Polynomial&) = default;
};

/// A result that grows too large to be an index is `@?`, which nothing bounds.
[[nodiscard]] Polynomial operator+(Polynomial a, const Polynomial& b);
[[nodiscard]] Polynomial operator*(const Polynomial& a, const Polynomial& b);
[[nodiscard]] Polynomial operator-(const Polynomial& a, const Polynomial& b);

/// `value < bound`
struct Limit {
    Polynomial value;
    Polynomial bound;
};

/// The largest that `index` can be under `limits`. It still varies if they do not bound it.
[[nodiscard]] Polynomial largest(Polynomial index, std::vector<Limit> limits);

}  // namespace ktune
