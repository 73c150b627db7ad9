#include "tests/support/sample_spec/sample.hpp"

namespace ktune {
namespace {

Domain sample_domain(const Edits& edits, const Problem& problem = {},
                     const Device& device = sample_gpu()) {
    const auto spec = axpy_spec(edits);
    return make_domain(spec, canonical_problem(spec, problem), device);
}

std::string verdict_on(const Edits& edits, int tpb, int vpt) {
    return objection(sample_domain(edits), {{"tpb", tpb}, {"vpt", vpt}}).value_or("allowed");
}

}  // namespace

TEST_CASE("a Problem has one form however it is written") {
    const auto spec =
        axpy_spec({{"n = 1000", "m = \"2^4\"\nn = \"m ** 2 * 8 // sizeof(dtype)\"\nhalo = 0"}});
    CHECK(to_text(canonical_problem(spec, {})) == "dtype=float halo=0 m=16 n=512");
    CHECK(
        canonical_problem(spec, {{"m", 3.0}, {"dtype", "Double"}, {"halo", "1e3"}, {"data", 7}}) ==
        Problem{{"m", 3}, {"n", 9}, {"dtype", "double"}, {"halo", 1000}, {"data", "7"}});
}

TEST_CASE("a bad Problem is refused with its fix") {
    const auto spec = axpy_spec();
    const auto refused = [&](const char* name, const Value& value) {
        return refusal([&] { static_cast<void>(canonical_problem(spec, {{name, value}})); });
    };
    for (const auto& size : std::vector<Value>{0, -1, 1.5, true, "many", 1e30}) {
        CHECK(refused("n", size) ==
              "bad_problem: n takes a whole number from 1, such as 1000, 1e6 or 2^20, not \"" +
                  size.text() + '"');
    }
    CHECK(refused("N", 5) == R"(bad_problem: axpy has no size or choice "N"; did you mean "n"?)");
    CHECK(refused("dtype", "flaot") ==
          R"(bad_problem: dtype has no choice "flaot"; did you mean "float"?)");
    CHECK(refused("tpb", 32) ==
          "bad_problem: tpb is a param of axpy, not a size or a choice; tuning finds its value");
}

TEST_CASE("constraints and the device's limits bound the Space") {
    CHECK(verdict_on({}, 512, 2) == "allowed");
    CHECK(verdict_on({}, 512, 4) == R"(it breaks the constraint "tile <= 1024" (tpb=512 vpt=4))");
    CHECK(verdict_on({}, 1024, 1) ==
          "it breaks the device's limit on a group's size at axpy.toml:23 (device.max_local_x=512 "
          "device.max_work_group_size=512 tpb=1024)");
    CHECK(verdict_on({{"kernel =", "when = \"tpb < 1024\"\nkernel ="}}, 1024, 1) == "allowed");
    CHECK(verdict_on({{"kernel =", "repeat = 3\nkernel ="}, {"[\"tpb\"]", "[\"tpb << pass\"]"}},
                     128, 1) == "allowed");
    CHECK(verdict_on({{"kernel =", "repeat = 4\nkernel ="}, {"[\"tpb\"]", "[\"tpb << pass\"]"}},
                     128, 1)
              .ends_with("pass=3 tpb=128)"));

    const Edits global{{"groups = [\"ceil_div(n, tile)\"]", "global = [\"n + 24 + 32\"]"}};
    CHECK(verdict_on(global, 32, 1) == "allowed");
    CHECK(
        verdict_on(global, 128, 1) ==
        R"(it breaks the rule that local "tpb" divides global "n + 24 + 32" at axpy.toml:23 (n=1000 tpb=128))");

    const Edits local{{"uint n)", "uint n, local int* a, local int* b)"},
                      {"\"uint(n)\"", R"x("uint(n)", "local(tile * 16)", "local(tpb * 32)")x"}};
    CHECK(verdict_on(local, 512, 2) == "allowed");
    CHECK(verdict_on({local[0], local[1], {"* 32", "* 33"}}, 512, 2) ==
          "it breaks the device's limit on local memory at axpy.toml:23 "
          "(device.local_mem_size=32768 tpb=512 vpt=2)");

    const Edits scratch{
        {"[buffers]",
         "[buffers]\nt = { role = \"scratch\", type = \"int\", size = \"vpt << 27\" }"}};
    CHECK(verdict_on(scratch, 32, 2) == "allowed");
    CHECK(verdict_on(scratch, 32, 4)
              .starts_with("it breaks the device's limit on the size of t at axpy.toml:20"));
    CHECK(
        verdict_on({{"ceil_div(n, tile)", "n / tile"}}, 32, 1) ==
        R"(it breaks the rule that "n / tile" is a whole number at axpy.toml:23 (the result is not a whole number, with n=1000 tpb=32 vpt=1))");
}

TEST_CASE("a default follows the device, and gives way to the closest allowed Config") {
    const auto chosen = [](const Edits& edits) {
        return to_text(default_config(sample_domain(edits)));
    };
    CHECK(chosen({}) == "tpb=128 vpt=1");
    CHECK(chosen({{"= 128",
                   "= \"512 if device.vendor == 'amd' and device.has('cl_khr_fp16') else 32\""}}) ==
          "tpb=512 vpt=1");
    CHECK(chosen({{"= 128", "= \"4 * device.compute_units\""}}) == "tpb=32 vpt=1");
    CHECK(chosen({{"= 128", "= 1024"}}) == "tpb=512 vpt=1");
    CHECK(chosen({{"tile <= 1024", "tile == 256"}}) == "tpb=128 vpt=2");
}

TEST_CASE("an empty Space names the rule that empties it") {
    const auto refused = [](const Edits& edits, const Problem& problem) {
        return refusal([&] { static_cast<void>(default_config(sample_domain(edits, problem))); });
    };
    CHECK(
        refused({{"tile <= 1024", "n % tile == 0"}}, {}) ==
        R"(empty_space: no Config is allowed: each breaks the constraint "n % tile == 0" (n=1000 tpb=128 vpt=1))");
    CHECK(
        refused({}, {{"n", "2^32"}}) ==
        R"x(empty_space: no Config is allowed: each breaks the range of "uint(n)" at axpy.toml:23 (n=4294967296))x");
}

TEST_CASE("a Problem that the device cannot take is refused") {
    const auto spec =
        axpy_spec({{"[buffers]", "[buffers]\nz = { role = \"in\", type = \"char\", size = 1 }"}});
    const auto fit = [&](const char* n) {
        return require_fit(spec, canonical_problem(spec, {{"n", n}}), sample_gpu());
    };
    CHECK(fit("1000") == 8001);
    CHECK(refusal([&] { fit("2^29"); }) ==
          "too_large: with dtype=float n=536870912, the buffer x needs 2048 MiB, and Card allows a "
          "buffer 1024 MiB; use smaller sizes");
    CHECK(refusal([&] { fit("2^28"); }) ==
          "too_large: with dtype=float n=268435456, the buffers need 2049 MiB, and Card has 2048 "
          "MiB; use smaller sizes");
    CHECK(refusal([&] { fit("2^62"); }) ==
          "too_large: the buffer x would hold 4611686018427387904 values, which no device can; use "
          "smaller sizes");

    auto device = sample_gpu();
    device.fp64 = false;
    CHECK(refusal([&] { sample_domain({}, {}, device); }) == "accepted");
    CHECK(refusal([&] {
              sample_domain({}, {{"dtype", "double"}}, device);
          }) ==
          "bad_problem: Card has no double precision, which x needs; use float, or another device");
}

TEST_CASE("params without a Spec take constraints that name the Problem") {
    const auto domain = make_domain({{"a", {8, 4, 2}}, {"b", {"x", "y"}}},
                                    {"a < n", "b == 'y' or a > 4"}, {{"n", 5}});
    CHECK(to_text(default_config(domain)) == "a=4 b=y");
    CHECK(objection(domain, {{"a", 3}, {"b", "x"}}) == "a has no value 3; known: 8, 4, 2");
}

}  // namespace ktune
