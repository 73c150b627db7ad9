#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "tuner/spec/fixture.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// The first of each text is replaced by the second.
using Edits = std::vector<std::pair<std::string, std::string>>;

/// `axpy.toml` and `axpy.cl`, each edit made in whichever has its text.
[[nodiscard]] SpecFiles axpy_files(const Edits& edits = {});
[[nodiscard]] Spec axpy_spec(const Edits& edits = {});

/// With groups of up to 512, 32 KiB of local memory, buffers of up to 1 GiB, and 2 GiB in all.
[[nodiscard]] Device sample_gpu();

/// Of the default Config with `changes`.
[[nodiscard]] Plan sample_plan(const Spec& spec, const Problem& problem = {},
                               const Values& changes = {});
[[nodiscard]] Fixture sample_fixture(const Spec& spec, const Problem& problem = {},
                                     const Inputs& inputs = {});

/// `kind: message` of the InputError that `work` throws, or "accepted".
[[nodiscard]] std::string refusal(const std::function<void()>& work);

template <class Element>
std::vector<Element> filled(const Fill& fill, std::size_t count) {
    std::vector<Element> elements(count);
    fill(std::as_writable_bytes(std::span(elements)));
    return elements;
}

}  // namespace ktune
