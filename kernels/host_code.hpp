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

/// Calls `Compute` for the Problem's `dtype`, with the type in which to compute it.
template <class Compute, bool with_int, class WideFloat, class WideDouble, class WideInt>
void compute_for_dtype(const HostData& data) {
    const auto dtype = data.problem.at("dtype").text();
    if (dtype == "float") {
        Compute{}.template operator()<float, WideFloat>(data);
    } else if (dtype == "double") {
        Compute{}.template operator()<double, WideDouble>(data);
    } else if constexpr (with_int) {
        Compute{}.template operator()<std::int32_t, WideInt>(data);
    }
}

/// Makes both host functions from one lambda, `[]<class Item, class Wide>(const HostData&)`. `Item`
/// is the Problem's `dtype`: float, double, or int where `with_int`. `Wide` is the type to compute
/// in: a more precise one for the reference, and `Item` itself for the plain loop.
template <bool with_int = false, class Compute>
HostCode host_code(Compute /*compute*/) {
    return {.reference = compute_for_dtype<Compute, with_int, double, long double, std::int64_t>,
            .plain = compute_for_dtype<Compute, with_int, float, double, std::int32_t>};
}

}  // namespace ktune
