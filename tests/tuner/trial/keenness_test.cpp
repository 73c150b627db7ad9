// Whether the checks see what is wrong, and pass what is right, on data that makes either hard.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>

#include "tests/tuner/trial/faulty.hpp"

namespace ktune {
namespace {

/// `shape` chooses what is computed, and `fault` how well.
const std::string shapes_source = R"(
    kernel void shapes(global float* y, global const float* x, int n, int shape, int fault) {
        const int i = get_global_id(0);
        const float own = shape == 0 ? y[i] : x[i];
        if (shape <= 1) y[i] = own + (fault == 1 ? 0 : fault == 2 ? 1e-5f : 2e-5f) * x[n - 1 - i];
        if (shape <= 1 && fault == 3) y[i] = nextafter(y[i], 0.0f);
        if (shape == 2) y[i] = own;
        if (shape == 3) y[i] = 7;
        if (shape == 4) y[i] = fmin(2 * own, 1);
        if (shape == 5 && i == 0) y[0] = x[1] + x[2];
        if (shape == 6) y[i] = fault == 1 ? fmax(own, x[i - 1]) : fmax(own, x[max(i - 1, 0)]);
        if (shape == 7) y[i] = own + (fault == 1 ? 0 * x[n] : fault == 2 ? x[n + 1] - x[n] : 0) + 1;
        if (shape == 8) y[i] = fmin(own, x[fault == 1 ? i + 1 : min(i + 1, n - 1)]);
        if (shape < 9) return;
        float sum = 0;
        for (int j = fault == 2 && i == 500 ? 1 : 0; j < n; ++j) {
            sum += x[(fault == 1 ? n - 1 - j : j) * n + i];
        }
        y[i] = sum * (shape == 9 ? 1 : i % 100 == 1 ? 1e9f : shape == 10 ? 1 : 1e-9f);
    }
)";

struct Shape {
    int shape = 0;
    std::string x = "range = [0, 1]";
    std::string y = "role = 'out'";
    bool reference = false;
    std::int64_t n = 1001;
    int default_fault = 0;
};

Checker checker_of(const Shape& shape) {
    const auto launch = [&](const std::string& table, const std::string& fault) {
        return "[[" + table + "]]\nkernel = 'shapes'\nglobal = ['n']\nlocal = [1]\n" +
               "args = ['y', 'x', 'int(n)', 'int(" + std::to_string(shape.shape) + ")', 'int(" +
               fault + ")']\n";
    };
    const std::string x_size = shape.shape >= 9 ? "n * n" : "n";
    auto subject = faulty_subject(
        shapes_source, "[buffers]\nx = { role = 'in', type = 'float', size = '" + x_size + "', " +
                           shape.x + " }\ny = { type = 'float', size = 'n', " + shape.y + " }\n" +
                           launch("launch", "fault") +
                           (shape.reference ? launch("reference", "0") : ""));
    subject.problem["n"] = shape.n;
    subject.default_config = Config{{"fault", shape.default_fault}};
    return {test_backend(), subject};
}

std::string blind_spot_of(const Shape& shape) {
    return checker_of(shape).blind_spot();
}

const std::string large = "range = [900, 1000]";

}  // namespace

TEST_CASE("the default tolerance tightens until a small update is seen") {
    // The last is large enough to be sampled, and compared on the device.
    const std::string state = "role = 'inout', " + large;
    for (const auto& shape :
         {Shape{.shape = 0, .x = large, .y = state}, Shape{.shape = 1, .x = large},
          Shape{.shape = 1, .x = large, .reference = true, .n = 2'100'001}}) {
        auto checker = checker_of(shape);
        CHECK(checker.blind_spot().empty());
        CHECK(verdict_on(checker, 3) == "ok");
        for (const int fault : {1, 2}) {
            const auto verdict = checker.check({{"fault", fault}});
            CHECK(verdict.status == Status::wrong);
            CHECK(verdict.evidence.ends_with(shape.shape == 0 ? "let its first contents pass"
                                                              : "let the input x pass"));
        }
    }
}

TEST_CASE("a tolerance that the Spec gives stays, and what it lets pass is named") {
    auto checker =
        checker_of({.shape = 1, .x = large, .y = "role = 'out', rtol = 1e-3, atol = 0.5"});
    CHECK(checker.blind_spot().starts_with(
        "the input x would pass as y, within atol = 0.5 and rtol = 0.001. Lower these"));
    CHECK(verdict_on(checker, 1) == "ok");
    CHECK(blind_spot_of({.shape = 1, .x = large, .y = "role = 'out', rtol = 1e-3"})
              .starts_with("the input x would pass as y"));
    CHECK(blind_spot_of({.shape = 7, .y = "role = 'out', atol = 0.6"})
              .starts_with("the constant 1."));
    CHECK(blind_spot_of({.shape = 7, .y = "role = 'out', mismatches = 'n'"})
              .ends_with("Allow fewer"));
    CHECK(blind_spot_of({.shape = 5, .y = "role = 'out', count = 1, atol = 9"})
              .starts_with("the constant 0 would pass as y"));

    auto strict = checker_of({.shape = 1, .x = large, .y = "role = 'out', rtol = 0, atol = 0"});
    CHECK(strict.check({{"fault", 1}}).rounding.keys.empty());
    CHECK_FALSE(strict.check({{"fault", 3}}).rounding.keys.empty());
}

TEST_CASE("a copy or a fill is doubted until a reference confirms it") {
    CHECK(blind_spot_of({.shape = 2}).starts_with("the input x would pass as y. "));
    CHECK(blind_spot_of({.shape = 3}).starts_with("the constant 7 would pass as y. "));
    CHECK(blind_spot_of({.shape = 2, .reference = true}).empty());
    CHECK(blind_spot_of({.shape = 3, .reference = true}).empty());
}

TEST_CASE("outputs that saturate are doubted, whatever they are checked against") {
    for (const bool reference : {false, true}) {
        auto checker = checker_of({.shape = 4, .x = large, .reference = reference});
        CHECK(checker.blind_spot().starts_with("the constant 1 would pass as y. "));
        CHECK(verdict_on(checker, 0) == "ok");
    }
    CHECK(blind_spot_of({.shape = 4, .x = "fill = '0 if i < 3 else i'"})
              .starts_with("the constant 1 would pass as y in all but 3 of its values"));
    CHECK(blind_spot_of({.shape = 4}).empty());
}

TEST_CASE("a reduction's one value is not taken for a constant") {
    for (const std::string keys : {"", ", count = 1", ", compare = 'sum'", ", clear = true"}) {
        CHECK(blind_spot_of({.shape = 5, .y = "role = 'out'" + keys}).empty());
    }
}

TEST_CASE("a signed sum may be reordered but not lose a term, also beside huge outputs") {
    for (const int shape : {9, 10, 11}) {
        CAPTURE(shape);
        auto checker = checker_of({.shape = shape, .x = "range = [-3, 3]"});
        CHECK(checker.blind_spot().empty());
        CHECK(verdict_on(checker, 1) == "ok");
        const auto lost = checker.check({{"fault", 2}});
        CHECK(lost.evidence.starts_with("y[500] is "));
        CHECK(lost.rounding.keys.empty());
    }
}

TEST_CASE("a Config that is off by rounding alone is told a tolerance that passes it") {
    auto strict =
        checker_of({.shape = 9, .x = "range = [-3, 3]", .y = "role = 'out', atol = 0, rtol = 0"});
    const auto verdict = strict.check({{"fault", 1}});
    CHECK(verdict.status == Status::wrong);
    CHECK(verdict.digest.empty());
    const auto& keys = verdict.rounding.keys;
    REQUIRE(keys.ends_with("` on y"));
    CHECK(verdict.evidence.ends_with("no more than rounding, and " + keys + " would pass"));

    auto advised = checker_of({.shape = 9,
                               .x = "range = [-3, 3]",
                               .y = "role = 'out', " + keys.substr(1, keys.rfind('`') - 1)});
    CHECK(verdict_on(advised, 1) == "ok");
    CHECK(verdict_on(advised, 2) != "ok");
}

TEST_CASE("a few pixels that are one step off are put down to rounding") {
    Checker checker(test_backend(), faulty_subject(R"(
        kernel void pixels(global uchar* y, global const float* x, int fault) {
            const int i = get_global_id(0);
            y[i] = 200 * x[i] + (fault == 3 ? 1 : i == 9 ? fault : 0);
        }
    )",
                                                   R"toml(
        [buffers]
        x = { role = "in", type = "float", size = "n" }
        y = { role = "out", type = "uchar", size = "n" }
        [[launch]]
        kernel = "pixels"
        args = ["y", "x", "int(fault)"]
        global = ["n"]
    )toml"));
    CHECK(checker.check({{"fault", 1}}).rounding.keys == "`atol = 1, rtol = 0` on y");
    for (const int fault : {2, 3}) {
        const auto verdict = checker.check({{"fault", fault}});
        CHECK(verdict.status == Status::wrong);
        CHECK(verdict.rounding.keys.empty());
    }
}

TEST_CASE("a read outside a buffer is named if it changes the result") {
    const auto verdict = [](int shape, int fault) {
        auto checker = checker_of({.shape = shape});
        auto text = verdict_on(checker, fault);
        CHECK(verdict_on(checker, 0) == "ok");
        return text;
    };
    CHECK(verdict(6, 1).starts_with("wrong: it reads before the start of x, which has 1001 "));
    // These two give the right values as long as a guard zone holds one large number.
    CHECK(verdict(7, 2).starts_with("wrong: it reads past the end of x"));
    CHECK(verdict(8, 1).starts_with("wrong: it reads past the end of x"));
    CHECK(verdict(7, 1) == "ok");
    CHECK_THROWS_WITH(
        checker_of({.shape = 6, .default_fault = 1}),
        doctest::Contains("the default Config (fault=1) of kernel \"shapes\" cannot give the "
                          "expected values: it reads before the start of x"));
}

}  // namespace ktune
