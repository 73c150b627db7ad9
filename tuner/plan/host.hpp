#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "tuner/plan/trial.hpp"

namespace ktune {

/// What a built-in's host code works on: every buffer but scratch, with the inputs filled in.
struct HostData {
    Problem problem;
    std::map<std::string, std::span<std::byte>> buffers;
    std::map<std::string, std::vector<Value>> scalars;

    /// A reference calls this where rounding depends on the inputs: a right result in `buffer` may
    /// be off by `atol` more than the Spec allows.
    std::function<void(const std::string& buffer, double atol)> allow = [](const std::string&,
                                                                           double) {};

    template <class Element>
    [[nodiscard]] std::span<Element> buffer(const std::string& name) const {
        const auto bytes = buffers.at(name);
        return {reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(Element)};
    }
};

/// Computes the `out` and `inout` buffers on the host.
using HostFunction = void (*)(const HostData&);

}  // namespace ktune
