#pragma once

#include <string>

#include "tuner/opencl/backend.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/trial/checker.hpp"

namespace ktune {

/// The one OpenClBackend of these tests, on the first device.
inline OpenClBackend& test_backend() {
    static OpenClBackend backend(all_devices().at(0));
    return backend;
}

/// A Spec of one source, whose kernels choose their behaviour by the argument `fault`. That is one
/// program, and so one build, for all Configs.
inline Subject faulty_subject(const std::string& source, const std::string& tables,
                              const std::string& top = "") {
    const auto toml = "name = 'faulty'\nsource = 'k.cl'\n" + top + R"toml(
        [problem]
        n = 1001
        [params]
        fault = { values = "range(0, 20)", define = false }
    )toml" + tables;
    auto spec = parse_spec({.main = "k.toml", .texts = {{"k.toml", toml}, {"k.cl", source}}});
    const auto problem = canonical_problem(spec, {});
    return {.spec = std::move(spec), .problem = problem};
}

/// `ok`, or `STATUS: EVIDENCE`.
inline std::string verdict_on(Checker& checker, int fault) {
    const auto verdict = checker.check({{"fault", fault}});
    return to_text(verdict.status) + (verdict.evidence.empty() ? "" : ": " + verdict.evidence);
}

}  // namespace ktune
