#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "tuner/base/parallel.hpp"
#include "tuner/plan/host.hpp"

namespace ktune {

/// What the function `NAME_host()` in a built-in's folder gives: see Builtin.
struct HostCode {
    HostFunction reference = nullptr;
    HostFunction plain = nullptr;
    std::vector<std::string> data_sizes;
};

/// That of every built-in, by name. The build makes it from the folders.
[[nodiscard]] std::map<std::string, HostCode> host_codes();

/// A scalar argument, rounded as the kernel gets it.
template <class Item>
[[nodiscard]] Item scalar_of(const HostData& data, const std::string& name) {
    return static_cast<Item>(data.scalars.at(name).front().number());
}

/// What a result keeps of its earlier value. With a `beta` of 0 that is nothing, even of a NaN.
template <class Wide>
[[nodiscard]] Wide kept_of(Wide beta, std::type_identity_t<Wide> earlier) {
    return beta == 0 ? 0 : beta * earlier;
}

/// Calls `step` for each index below `count`: on all cores for a reference, whose `Wide` differs
/// from its `Item`, and in a plain loop otherwise.
template <class Item, class Wide>
void each_index(std::size_t count, const auto& step) {
    const auto work = [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) step(i);
    };
    if constexpr (std::is_same_v<Item, Wide>) {
        work(0, count);
    } else {
        split_among_cores(count, work);
    }
}

/// The name of an integer type in OpenCL.
template <class Integer>
[[nodiscard]] std::string integer_name() {
    return std::string(std::is_signed_v<Integer> ? "" : "u") +
           (sizeof(Integer) == 4 ? "int" : "long");
}

/// Calls `Compute` for the Problem's `dtype`, with the type in which to compute it.
template <class Compute, bool precise, class... Integers>
void compute_for_dtype(const HostData& data) {
    const auto dtype = data.problem.at("dtype").text();
    const auto compute_if = [&]<class Item, class Wide>(const std::string& name, Item, Wide) {
        if (dtype != name) return;
        Compute{}.template operator()<Item, std::conditional_t<precise, Wide, Item>>(data);
    };
    compute_if("float", 0.0F, 0.0);
    compute_if("double", 0.0, 0.0L);
    // Sums of integers wrap around, which is defined for unsigned ones alone.
    (compute_if(integer_name<Integers>(), Integers{}, std::uint64_t{}), ...);
}

/// Makes both host functions from one lambda, `[]<class Item, class Wide>(const HostData&)`. `Item`
/// is the Problem's `dtype`: float, double, or one of `Integers`. `Wide` is the type to compute in:
/// a more precise one for the reference, and `Item` itself for the plain loop.
template <class... Integers, class Compute>
HostCode host_code(Compute /*compute*/) {
    return {.reference = compute_for_dtype<Compute, true, Integers...>,
            .plain = compute_for_dtype<Compute, false, Integers...>};
}

}  // namespace ktune
