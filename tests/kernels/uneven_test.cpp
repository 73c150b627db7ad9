// What random sizes and fills never reach: uneven matrices, crowded keys, and the methods that
// only NVIDIA's Spaces hold. PoCL never starts a group ahead of an earlier one on the same core, so
// it can run those that wait for earlier groups too.

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>

#include "kernels/builtins.hpp"
#include "tests/support/process.hpp"
#include "tuner/base/random.hpp"
#include "tuner/opencl/backend.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/trial/checker.hpp"

namespace ktune {
namespace {

/// A built-in on the first device, which poses as one of another kind.
class PosedKernel {
public:
    PosedKernel(const std::string& kernel, const std::string& type, const std::string& make)
        : builtin_(find_builtin(kernel)),
          spec_(parse_spec(builtin_->files)),
          backend_(all_devices().at(0), device_as(type, make)) {}

    /// A size that takes many groups, and that the device gets through quickly.
    [[nodiscard]] int large() const { return backend_.is_simulator() ? 2'311 : 70'001; }

    template <class Item>
    void give(const std::string& buffer, const std::string& type, const std::vector<Item>& values) {
        const auto path = folder_.path() / (buffer + ".npy");
        write_npy(path, parse_type(type), std::as_bytes(std::span(values)));
        inputs_[buffer] = {.hash = buffer, .path = path};
    }

    /// Trials take a scalar's value from the Spec.
    void set_beta(const std::string& value) {
        auto files = builtin_->files;
        auto& text = files.texts.at(files.main);
        const std::string entry = R"(beta = { type = "dtype", value = )";
        text.replace(text.find(entry) + entry.size(), 1, value);
        spec_ = parse_spec(files);
    }

    /// Checks the default Config with each of `changes`.
    void check(const Problem& given, const std::vector<Values>& changes) {
        const auto problem = canonical_problem(spec_, given, inputs_);
        const auto domain = make_domain(spec_, problem, backend_.device());
        Checker checker(backend_, {.spec = spec_,
                                   .problem = problem,
                                   .inputs = inputs_,
                                   .reference = builtin_->reference});
        for (const auto& change : changes) {
            const auto config = change_config(spec_.params, default_config(domain), change);
            INFO(spec_.name, " ", to_text(problem), ": ", to_text(config));
            REQUIRE(objection(domain, config).value_or("").empty());
            const auto verdict = checker.check(config);
            CHECK_MESSAGE(verdict.status == Status::ok, verdict.evidence);
        }
    }

private:
    static Device device_as(const std::string& type, const std::string& make) {
        auto device = describe_device(all_devices().at(0));
        device.type = type;
        device.make = make;
        device.identity.compute_units = 3;
        if (make == "nvidia") device.extensions.emplace_back("sm_90");
        return device;
    }

    const Builtin* builtin_;
    Spec spec_;
    OpenClBackend backend_;
    TestFolder folder_;
    Inputs inputs_;
};

/// Row lengths, for tiles of 256 steps: an entry is a step, and so is a row's end.
std::vector<std::vector<int>> uneven_rows(int large) {
    std::vector<int> mostly_empty(large);
    mostly_empty[large / 2] = 1;
    std::vector<int> mixed{0, 0, large, 3, large / 2, 700};
    for (int row = 0; row < 600; ++row) mixed.push_back(row % 7 == 0 ? row % 40 : 0);
    return {{large}, mostly_empty, mixed, {255, 255, 256, 254, 511, 512, 0, 252}};
}

void check_matrices(const std::string& type, const std::string& make,
                    const std::vector<Values>& changes) {
    constexpr int cols = 97;
    PosedKernel spmv("spmv_csr", type, make);
    Random random(1);
    for (const auto& lengths : uneven_rows(spmv.large())) {
        std::vector<std::int32_t> offsets{0};
        for (const int length : lengths) offsets.push_back(offsets.back() + length);
        std::vector<std::int32_t> columns(offsets.back());
        for (auto& column : columns) column = static_cast<std::int32_t>(random.below(cols));
        spmv.give("row_offsets", "int", offsets);
        spmv.give("columns", "int", columns);
        // Random values, where the Poisson matrix's would be nearly all the same.
        spmv.check({{"cols", cols}, {"matrix", "power_law"}}, changes);
    }
}

/// All the same as those that fill up a tile; a few values; and falling.
void check_keys(const std::string& type, const std::string& make,
                const std::vector<Values>& changes) {
    PosedKernel sort("sort", type, make);
    Random random(2);
    for (int kind = 0; kind < 3; ++kind) {
        std::vector<std::uint32_t> keys(sort.large(), std::numeric_limits<std::uint32_t>::max());
        for (std::size_t i = 0; i < keys.size(); ++i) {
            keys[i] -= kind == 0 ? 0 : kind == 1 ? random.below(3) * 0x7F000001 : i;
        }
        sort.give("keys", "uint", keys);
        sort.check({}, changes);
    }
}

}  // namespace

TEST_CASE("spmv_csr takes huge rows, empty ones, and rows that end with a tile") {
    check_matrices("cpu", "unknown", {{}});
    check_matrices("gpu", "unknown",
                   {{{"method", "balanced"}, {"tpb", 64}, {"vpt", 4}},
                    {{"method", "by_row"}, {"tpb", 64}, {"vpt", 4}}});
}

TEST_CASE("in one pass, a group collects what earlier groups have of its first row") {
    check_matrices("gpu", "nvidia", {{{"method", "one_pass"}, {"tpb", 64}, {"vpt", 4}}});
}

TEST_CASE("a sparse product on a GPU scales y once, and with a beta of 0 ignores a NaN in it") {
    const auto check = [](const char* kernel, const Problem& problem,
                          const std::vector<Values>& changes) {
        PosedKernel spmv(kernel, "gpu", "nvidia");
        spmv.set_beta("-2");
        spmv.check(problem, changes);
        spmv.set_beta("0");
        spmv.give("y", "float", std::vector(1'000, std::numeric_limits<float>::quiet_NaN()));
        spmv.check(problem, changes);
    };
    check("spmv_csr", {{"m", 10}, {"matrix", "power_law"}},
          {{{"method", "balanced"}, {"tpb", 64}, {"vpt", 4}},
           {{"method", "one_pass"}, {"tpb", 64}, {"vpt", 4}},
           {{"method", "by_row"}, {"tpb", 64}, {"vpt", 4}}});
    check("spmv_ccsr", {{"m", 10}}, {{{"tpb", 64}}});
}

TEST_CASE("sort takes keys that crowd into a few digits") {
    check_keys("cpu", "unknown", {{{"bits", 8}, {"store", "streaming"}}});
    check_keys("gpu", "unknown", {{{"bits", 6}, {"tpb", 64}, {"vpt", 4}}});
}

TEST_CASE("a look-back sums the earlier tiles, whatever the last run left in scratch") {
    PosedKernel scan("scan", "gpu", "nvidia");
    const Values small{{"method", "look_back"}, {"tpb", 64}, {"vpt", 1}, {"window", 32}};
    // Few tiles post their sums to each other, and many look back.
    for (const int n : {scan.large() / 3, 2 * scan.large()}) {
        scan.check({{"n", n}}, {small});
        scan.check({{"n", n}, {"dtype", "double"}, {"mode", "exclusive"}}, {small});
    }
    scan.check({{"n", scan.large()}, {"dtype", "ulong"}}, {small});
    PosedKernel sort("sort", "gpu", "nvidia");
    sort.check({{"n", sort.large()}}, {{{"method", "look_back"}, {"vpt", 4}}});
}

TEST_CASE("gemm deals its operands to the lanes as the tensor cores take them") {
    PosedKernel gemm("gemm", "gpu", "nvidia");
    const Values small{{"mma", "m16n8k8"}, {"tile_m", 4}, {"tile_n", 4},  {"group_m", 8},
                       {"group_n", 8},     {"slice", 16}, {"buffers", 3}, {"splits", 2}};
    gemm.check({{"m", 37}, {"n", 35}, {"k", 269}, {"dtype", "double"}}, {small});
    gemm.check({{"m", 5}, {"n", 34}, {"k", 70}, {"dtype", "double"}},
               {{{"mma", "m16n8k8"}, {"slice", 8}, {"steps", 16}}});
}

TEST_CASE("sort orders keys with a sign in a network and in tiles") {
    PosedKernel sort("sort", "gpu", "unknown");
    sort.check({{"n", 1'001}, {"dtype", "float"}}, {{}});
    sort.check({{"n", 2'311}, {"dtype", "double"}}, {{{"bits", 6}, {"tpb", 64}, {"vpt", 4}}});
}

TEST_CASE("Oclgrind finds no race and no stray access on uneven matrices" *
          doctest::skip(skips_without("oclgrind"))) {
    const auto outcome =
        run_program({"oclgrind", "--data-races", "--max-errors", "3",
                     build_folder() / "test-bin/test_kernels", "--test-case=spmv_csr takes*"});
    CHECK_MESSAGE(outcome.status == 0, outcome.out);
    CHECK(outcome.out.find("1 passed") != std::string::npos);
    CHECK_MESSAGE(outcome.err.empty(), outcome.err);
}

}  // namespace ktune
