#include "tuner/draft/reading/polynomial.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace ktune {
namespace {

constexpr std::size_t most_terms = 32;
constexpr std::size_t most_factors = 8;
constexpr std::int64_t largest_coefficient = 1 << 30;

Polynomial one_term(std::vector<std::string> factors, std::int64_t coefficient) {
    if (factors.size() > most_factors || std::abs(coefficient) > largest_coefficient)
        return one_term({"@?"}, 1);
    std::ranges::sort(factors);
    Polynomial term;
    if (coefficient != 0) term.terms[factors] = coefficient;
    return term;
}

}  // namespace

Polynomial::Polynomial(std::int64_t number) : terms(one_term({}, number).terms) {}

Polynomial::Polynomial(const std::string& name) : terms(one_term({name}, 1).terms) {}

bool Polynomial::has(const std::string& start) const {
    return std::ranges::any_of(terms, [&](const auto& term) {
        return std::ranges::any_of(term.first, [&](auto& name) { return name.starts_with(start); });
    });
}

bool Polynomial::names(const std::string& name) const {
    return std::ranges::any_of(
        terms, [&](const auto& term) { return std::ranges::count(term.first, name) != 0; });
}

bool Polynomial::subtracts() const {
    return std::ranges::any_of(terms, [](const auto& term) { return term.second < 0; });
}

Polynomial Polynomial::coefficient(const std::string& name) const {
    return with(name, 1) - with(name, 0);
}

Polynomial Polynomial::with(const std::string& name, const Polynomial& value) const {
    Polynomial sum;
    for (const auto& [factors, number] : terms) {
        Polynomial product = number;
        for (const auto& factor : factors)
            product = product * (factor == name ? value : Polynomial(factor));
        sum = sum + product;
    }
    return sum;
}

Polynomial Polynomial::replace(const Polynomial& part, const Polynomial& value) const {
    if (part.terms.empty()) return *this;
    const auto& [lead, lead_number] = *part.terms.begin();
    for (const auto& [factors, number] : terms) {
        if (number % lead_number != 0 || number / lead_number < 0 ||
            !std::ranges::includes(factors, lead))
            continue;
        std::vector<std::string> others;
        std::ranges::set_difference(factors, lead, std::back_inserter(others));
        const auto multiple = one_term(others, number / lead_number);
        const auto rest = *this - multiple * part;
        if (rest.terms.size() + part.terms.size() == terms.size()) return rest + multiple * value;
    }
    return *this;
}

std::string Polynomial::text() const {
    std::vector<std::pair<std::vector<std::string>, std::int64_t>> sorted(terms.begin(),
                                                                          terms.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& term) { return term.first.size(); });
    std::string text;
    for (auto& [factors, number] : sorted) {
        if (std::abs(number) != 1 || factors.empty())
            factors.insert(factors.begin(), std::to_string(std::abs(number)));
        if (number < 0 || !text.empty()) text += number > 0 ? " + " : text.empty() ? "-" : " - ";
        text += fmt::format("{}", fmt::join(factors, " * "));
    }
    return text.empty() ? "0" : text;
}

std::string Polynomial::factor_text() const {
    return terms.size() > 1 ? '(' + text() + ')' : text();
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
    for (const auto& [factors, number] : b.terms) {
        const auto sum = a.terms[factors] += number;
        if (std::abs(sum) > largest_coefficient) return one_term({"@?"}, 1);
        if (sum == 0) a.terms.erase(factors);
    }
    return a.terms.size() > most_terms ? one_term({"@?"}, 1) : a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial sum;
    for (const auto& left : a.terms) {
        for (const auto& right : b.terms) {
            auto factors = left.first;
            factors.insert(factors.end(), right.first.begin(), right.first.end());
            sum = sum + one_term(factors, left.second * right.second);
        }
    }
    return sum;
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) {
    return a + b * -1;
}

Polynomial largest(Polynomial index, std::vector<Limit> limits) {
    // What is subtracted is least at 0.
    std::erase_if(index.terms, [](const auto& term) {
        return term.second < 0 && one_term(term.first, 1).varies();
    });
    for (auto& limit : limits) {
        auto fixed = limit.value;
        std::erase_if(fixed.terms, [](auto& term) { return one_term(term.first, 1).varies(); });
        limit = {limit.value - fixed, limit.bound - fixed};
    }
    // A test of a whole index says more than the tests of its parts.
    std::ranges::stable_sort(limits, std::greater(), [](const Limit& limit) {
        return std::pair(!limit.bound.varies(), limit.value.terms.size());
    });
    // A bound may itself vary, and a variable may stand in several terms.
    constexpr int rounds = 3;
    for (int round = 0; round < rounds; ++round) {
        for (const auto& limit : limits) {
            if (!limit.value.has("@?")) index = index.replace(limit.value, limit.bound - 1);
        }
    }
    return index;
}

}  // namespace ktune
