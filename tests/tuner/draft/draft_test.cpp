#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tuner/draft/questions.hpp"
#include "tuner/draft/reading/kernel_use.hpp"
#include "tuner/draft/reading/open_macros.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune {
namespace {

BufferUse use_of_x(const std::string& body, const std::string& before = "") {
    const auto text = before + "\nkernel void k(global float* x, int n, int m) {\n" + body + "\n}";
    const auto outline = read_outline(source_lines(text), {});
    const KnownValues known{{"n", Polynomial("n")}, {"m", Polynomial("m")}};
    return read_kernel_use(outline.reached_from("k").front(), known, {"x", "p"}).buffers.at("x");
}

/// How many elements of `x` the last access in `body` needs, or `?`. `i` and `j` are the indices.
std::string reach(const std::string& body, const std::string& before = "") {
    const auto use = use_of_x("int i = get_global_id(0), j = get_global_id(1);" + body, before);
    REQUIRE(!use.accesses.empty());
    const auto size = largest(use.accesses.back().index, use.accesses.back().limits) + 1;
    return size.varies() ? "?" : size.text();
}

}  // namespace

TEST_CASE("an index is followed through variables, tests, loops and macros") {
    CHECK(reach("if (i < n) x[i] = 0;") == "n");
    CHECK(reach("if (n > i) x[i + 8] = 0;") == "n + 8");
    CHECK(reach("if (i <= n) x[3 * i + 2] = 0;") == "3 * n + 3");
    CHECK(reach("int at = j * n + i; if (i >= n || j >= m) { return; } x[at] = 0;") == "m * n");
    CHECK(reach("if (!(i < n)) return; for (int k = 0; k < m; ++k) x[mad24(i, m, k)] = 0;") ==
          "m * n");
    CHECK(reach("if (i >= n) x[0] = 0; else x[(size_t)i << 1] = 0;") == "2 * n - 1");
    CHECK(reach("for (int k = i; k < n; k += get_global_size(0)) x[k] = 0;") == "n");
    CHECK(
        reach(
            "for (int a = -2; a <= 2; ++a) for (int b = 0; b < 5; b++) x[(a + 2) * 5 + b] = 0;") ==
        "25");
    CHECK(reach("x[clamp(j - 1, 0, m - 1) * n + i % n] = 0;") == "m * n");
    CHECK(reach("int2 q = (int2)(i, j); if (q.x < n && q.y < m) x[q.y * n + q.x] = 0;") == "m * n");
    CHECK(reach("if (i < n && j < m) AT(j, i) = 0;", "#define AT(r, c) x[(r) * n + (c)]") ==
          "m * n");
}

TEST_CASE("a test that does not cover an access bounds nothing") {
    CHECK(reach("x[i] = 0;") == "?");
    CHECK(reach("if (i < n) {} x[i] = 0;") == "?");
    CHECK(reach("if (i < n) {} else x[i] = 0;") == "?");
    CHECK(reach("if (i < n || j < m) x[i] = 0;") == "?");
    CHECK(reach("if (i >= n && j >= m) return; x[i] = 0;") == "?");
    CHECK(reach("if (i >= n) { if (m) return; } x[i] = 0;") == "?");
    CHECK(reach("if (m) { if (i >= n) return; } x[i] = 0;") == "?");
    CHECK(reach("if (i < n) { i += m; x[i] = 0; }") == "?");
    CHECK(reach("if (i < n) { move(&i); x[i] = 0; }") == "?");
    CHECK(reach("if (i < n) { if (m) i = j; x[i] = 0; }") == "?");
    CHECK(reach("if (i < n) while (m--) { x[i] = 0; ++i; }") == "?");
    CHECK(reach("if (i < n) x[p[i]] = 0;") == "?");
    CHECK(reach("if (i / 2 < n) x[i] = 0;") == "?");
    CHECK(reach("if (i < n) x[i++ + 1] = 0;") == "?");
}

TEST_CASE("a buffer is only written where each use assigns to it") {
    const auto kind = [](const std::string& body) {
        const auto use = use_of_x(body);
        return std::string(use.escapes ? "e" : "") + (use.is_read ? "r" : "") +
               (use.is_written ? "w" : "");
    };
    CHECK(kind("x[0] = 1; x[1].a[2].b = 2;") == "w");
    CHECK(kind("if (x[0] == 1 || x[1] <= 2) return;") == "r");
    CHECK(kind("x[0] <<= 1;") == "rw");
    CHECK(kind("++x[0];") == "rw");
    CHECK(kind("atomic_inc(&x[0]);") == "er");
    CHECK(kind("vstore4(0, 0, x);") == "e");
}

TEST_CASE("code that grows without end is read no further") {
    std::string macros = "#define M0 i\n";
    for (int level = 1; level < 50; ++level)
        macros += fmt::format("#define M{0} (M{1} * M{1})\n", level, level - 1);
    CHECK(reach("if (i < n) x[M5] = 0;", macros) == "?");
    CHECK(reach("x[" + std::string(5000, '~') + "i] = 0;") == "?");
}

TEST_CASE("only the first errors of a build log name macros") {
    const auto lines = source_lines("T a = SIZE + missing(MODE == 3 || MODE == 5);");
    const auto named = [&](const std::string& log) {
        return undeclared_macros(log, lines, read_macro_tests(lines));
    };
    const std::string lacks = "k.cl:1:1: error: use of undeclared identifier ";
    CHECK(named(lacks + "'SIZE'\n" + lacks + "'MODE'\n" + lacks + "'T'\n" + lacks + "'a'") ==
          MacroValues{{"MODE", "3"}, {"SIZE", "1"}, {"T", "float"}});
    CHECK(named(lacks + "'missing'\n" + lacks + "'SIZE'").empty());
    CHECK(named("k.cl:1:1: error: expected ';'\n" + lacks + "'SIZE'").empty());
}

TEST_CASE("a question is a comment line that begins with CHECK") {
    const auto questions =
        open_questions("# no CHECK: here\r\n  #CHECK: one \r\nx = \"# CHECK: no\"");
    REQUIRE(questions.size() == 1);
    CHECK(questions[0].line == 2);
    CHECK(questions[0].text == "one");
}

TEST_CASE("the TOML writer keeps a user's text from becoming TOML") {
    TomlWriter toml;
    toml.comment("one\nline");
    toml.set("a.b", {{"z", "say \"\x7f\"\n"}, {"a", {1.0, -HUGE_VAL, true}}});
    CHECK(toml.text() == R"(# one line
"a.b" = { z = "say \"\u007f\"\n", a = [1.0, -inf, true] }
)");
}

}  // namespace ktune
