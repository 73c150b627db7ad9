#include <algorithm>
#include <numeric>

#include "tests/support/folder.hpp"
#include "tests/support/sample_spec/sample.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/plan/npy.hpp"

namespace ktune {
namespace {

template <class Element>
std::vector<Element> input_x(const std::string& keys, std::size_t count = 1000) {
    const auto spec = axpy_spec({{R"("in", type = "dtype")", "\"in\", " + keys}});
    return filled<Element>(sample_fixture(spec, {{"n", count}}).fills[0], count);
}

template <class Element>
DataFile saved(const TestFolder& folder, const std::string& name, const char* type,
               const std::vector<Element>& values) {
    write_npy(folder.path() / name, parse_type(type), std::as_bytes(std::span(values)));
    return hash_file(folder.path() / name);
}

}  // namespace

TEST_CASE("random inputs repeat, differ between buffers, and keep to their range") {
    const auto fixture = sample_fixture(axpy_spec());
    const auto x = filled<float>(fixture.fills[0], 1000);
    CHECK(x != filled<float>(fixture.fills[1], 1000));
    CHECK(std::accumulate(x.begin(), x.end(), 0.0) == doctest::Approx(500).epsilon(0.06));
    // Several threads fill this one.
    const auto longer = input_x<float>("type = 'float'", 600'001);
    CHECK(std::equal(x.begin(), x.end(), longer.begin()));
    CHECK(std::ranges::min(longer) > 0);
    CHECK(std::ranges::max(longer) < 1);

    const auto whole = input_x<std::int16_t>("type = 'short', range = [-2, 'n // 500']");
    CHECK(std::set(whole.begin(), whole.end()) == std::set<std::int16_t>{-2, -1, 0, 1});
    CHECK(std::ranges::max(input_x<std::uint64_t>("type = 'ulong'")) > 0xf000'0000'0000'0000);
    CHECK(std::ranges::min(input_x<std::int32_t>("type = 'int'")) >= 0);
    CHECK(refusal([] { input_x<char>("type = 'char', range = [0, 200]"); }) ==
          R"(bad_problem: axpy.toml:20: in "200": 199 does not fit in char)");
}

TEST_CASE("a fill is a pattern or an expression of the index") {
    const auto small =
        input_x<double>("type = 'double', fill = \"'integers' if dtype == 'float' else 'zeros'\"");
    CHECK(std::set(small.begin(), small.end()) == std::set<double>{-4, -3, -2, -1, 1, 2, 3, 4});
    CHECK(input_x<int>("type = 'int', fill = 'zeros'", 2) == std::vector{0, 0});
    CHECK(input_x<float>("type = 'float', fill = 1.5", 2) == std::vector{1.5F, 1.5F});
    CHECK(input_x<int>("type = 'int', fill = 'n - i * i'", 3) == std::vector{3, 2, -1});
    CHECK(input_x<std::array<int, 2>>("type = 'int2', fill = 'i'", 2)[1] == std::array{1, 1});
    CHECK(refusal([] { input_x<char>("type = 'char', fill = 'i'"); }) ==
          R"(bad_problem: axpy.toml:20: in "i" with i=128: 128 does not fit in char)");
}

TEST_CASE("tolerances follow the type unless the Spec gives them") {
    const auto check_of = [](const std::string& keys) {
        const auto spec = axpy_spec({{R"("inout", type = "dtype")", "\"inout\", " + keys}});
        const auto checks =
            make_checks(spec, canonical_problem(spec, {}), sample_gpu(), {{"tpb", 32}, {"vpt", 1}});
        REQUIRE(checks.size() == 1);
        return checks[0];
    };
    CHECK(check_of("type = 'float'").rtol == 1e-4);
    CHECK(check_of("type = 'double'").rtol == 1e-10);
    CHECK(check_of("type = 'int'").atol == 0);
    CHECK(check_of("type = 'int'").count == 1000);
    const auto given = check_of(
        "type = 'float', atol = 'n / 8', rtol = 0, mismatches = 2, compare = 'Sum', count = 'n // "
        "tpb'");
    CHECK(std::tuple(given.buffer, given.atol, given.rtol, given.mismatches, given.count) ==
          std::tuple(1U, 125.0, 0.0, 2, 31));
    CHECK(given.compare == Check::Compare::sum);
}

TEST_CASE("an input's file sets its size and type, and replaces its set-up") {
    const TestFolder folder;
    const auto spec = axpy_spec({{"size = \"n\"", "size = \"2 * n + 1\""}, {"[metrics]", R"toml(
[[setup]]
kernel = "axpy"
args = ["x", "y", "alpha", "uint(n)"]
global = 1
[[setup]]
kernel = "axpy"
args = ["y", "x", "alpha", "uint(n)"]
global = 2
[metrics])toml"}});
    const std::vector<double> values{1, 2, 3, 4, 5};
    const Inputs inputs{{"x", saved(folder, "x.npy", "double", values)}};
    CHECK(to_text(canonical_problem(spec, {}, inputs)) == "dtype=double n=2");
    const auto fixture = sample_fixture(spec, {}, inputs);
    CHECK(fixture.fixed_data);
    CHECK(filled<double>(fixture.fills[0], 5) == values);
    REQUIRE(fixture.setup.launches.size() == 1);
    CHECK(fixture.setup.launches[0].global[0] == 2);
    CHECK(sample_fixture(spec).setup.launches.size() == 2);
    CHECK_FALSE(sample_fixture(spec).fixed_data);

    CHECK(
        refusal([&] {
            static_cast<void>(canonical_problem(spec, {{"n", 3}}, inputs));
        }) ==
        R"(bad_problem: the file for x has 5 values, but its size "2 * n + 1" is 7 with dtype=double n=3; give the sizes that the file has)");
    CHECK(refusal([&] {
              static_cast<void>(canonical_problem(spec, {}, {{"z", inputs.at("x")}}));
          }) == R"(bad_problem: axpy has no input "z"; known: x, y)");
}

TEST_CASE("a Spec's own files give its inputs and expected values at their size alone") {
    const TestFolder folder;
    auto files = axpy_files(
        {{"\"in\"", "\"in\", file = 'x.npy'"}, {"\"inout\"", "\"inout\", expect = 'y.npy'"}});
    files.data = {{"x.npy", saved(folder, "x.npy", "float", std::vector{1.F, 2.F})},
                  {"y.npy", saved(folder, "y.npy", "float", std::vector{3.F, 4.F})}};
    const auto spec = parse_spec(files);
    const auto fixture = sample_fixture(spec, {{"n", 2}});
    CHECK(fixture.fixed_data);
    CHECK(filled<float>(fixture.fills[0], 2) == std::vector{1.F, 2.F});
    CHECK(filled<float>(fixture.expects[1], 2) == std::vector{3.F, 4.F});
    CHECK_FALSE(sample_fixture(spec, {}, {{"x", files.data["y.npy"]}}).expects[1]);
    CHECK(
        refusal([&] { static_cast<void>(sample_fixture(spec)); }) ==
        R"(bad_problem: axpy.toml:20: x.npy has 2 values, but the size of x, "n", is 1000; give the sizes that the file has)");
    files.data["y.npy"] = files.data["x.npy"];
    CHECK(parse_spec(files).hash != spec.hash);
}

}  // namespace ktune
