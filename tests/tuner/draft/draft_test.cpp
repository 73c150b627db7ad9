#include "tuner/draft/draft.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include "tests/support/folder.hpp"
#include "tests/support/sample_spec/sample.hpp"
#include "tuner/draft/toml_writer.hpp"

namespace ktune {
namespace {

/// A draft, read back as a Spec.
struct Drafted {
    explicit Drafted(const std::string& source) {
        const TestFolder folder;
        draft = draft_spec({.source = folder.write("src/k \"1\".cl", source),
                            .folder = folder.path(),
                            .reserved = {"dot"}});
        spec = load_spec(folder.write("k.toml", draft.text));
        plan = sample_plan(spec);
    }

    [[nodiscard]] bool has_line(const std::string& line) const {
        return draft.text.find('\n' + line + '\n') != std::string::npos;
    }

    [[nodiscard]] std::string roles() const {
        std::string all;
        for (const auto& buffer : plan.buffers) all += to_text(buffer.role) + ' ';
        return all;
    }

    Draft draft;
    Spec spec;
    Plan plan;
};

using Words = std::vector<std::string>;

}  // namespace

TEST_CASE("a simple kernel's draft leaves nothing to check") {
    const Drafted made(R"(
__kernel void scale(__global T *out, __global T* in, global float* both, const unsigned int count, float pass) {
    const size_t first = get_global_id(0) * VPT, last = first + VPT;
    for (size_t i = first; i < last && i < count; i++) {
        out[i] = pass * in[i] * M_PI_F;
        both[i] += in[i] >= 1;
    }
})");
    CHECK(made.draft.doubts.empty());
    CHECK(made.draft.params == Words{"tpb", "VPT"});
    CHECK(made.roles() == "out in inout ");
    CHECK(made.has_line(R"(T = ["float", "double"])"));
    CHECK(made.has_line(R"x(args = ["out", "in", "both", "uint(count)", "pass_"])x"));
    CHECK(made.has_line(R"x(groups = ["ceil_div(count, tpb * VPT)"])x"));
}

TEST_CASE("a tile of local memory is taken for the group's shape") {
    const Drafted made(R"(
#ifndef TILE
#define TILE 16
#endif
#define AT(r, c) ((r) * w + (c))
typedef struct { int a, b; } Pair;
typedef float real;
enum Side { left, right };
kernel void flip(global real* b, global const real* a, int h, int w) {
    local real tile[TILE][TILE + 1];
    const int x = get_global_id(0), y = get_global_id(1);
    Pair p = {left, right};
    if (x >= w || y >= h) return;
#if PADDED
    b[AT(y, x)] = a[AT(y, x)] + p.a;
#endif
})");
    CHECK(made.draft.params == Words{"TILE", "PADDED"});
    CHECK(made.has_line(R"x(groups = ["ceil_div(w, TILE)", "ceil_div(h, TILE)"])x"));
    CHECK(made.has_line(R"(a = { role = "in", type = "float", size = "w * h" })"));
    CHECK(made.plan.launches[0].local == std::vector<std::size_t>{16, 16});
}

TEST_CASE("a kernel that tests no index gets no spare work-items") {
    const Drafted made("kernel void dot(global float* y) { y[get_global_id(0)] *= 2; }");
    CHECK(made.has_line(R"(global = ["n"])"));
    CHECK(made.spec.name == "my_dot");
    const Drafted counted(
        "kernel void k(global int* y, int Count) { y[get_global_id(0)] = Count; }");
    CHECK(counted.has_line(R"(global = ["Count"])"));
}

TEST_CASE("the TOML writer keeps a user's text from becoming TOML") {
    TomlWriter toml;
    toml.comment("one\nline");
    toml.set("a.b", {{"z", "say \"\x7f\"\n"}, {"a", {1.0, -HUGE_VAL, true}}});
    CHECK(toml.text() == R"(# one line
"a.b" = { z = "say \"\u007f\"\n", a = [1.0, -inf, true] }
)");
}

TEST_CASE("a no-break space is a space") {
    const Drafted made("kernel void k(global\u00a0int*\u00a0y, int\u00a0n) { y[0] = n; }");
    CHECK(made.draft.text ==
          Drafted("kernel void k(global int* y, int n) { y[0] = n; }").draft.text);
}

TEST_CASE("what cannot be guessed is marked") {
    const Drafted made(R"(
kernel void sums(global float* parts, global const struct Cell* cells, local float* shared, int steps) {
    parts[get_group_id(0)] = RADIUS;
}
kernel void last(global float* parts) {})");
    CHECK(made.draft.doubts.size() == 6);
    for (const auto& doubt : made.draft.doubts) CHECK(made.has_line("# CHECK: " + doubt));
    CHECK(refusal([] {
              Drafted("__global__ void k(float* y) {}");
          }).ends_with("has no OpenCL kernel; one begins like kernel void name(..) {"));
}

}  // namespace ktune
