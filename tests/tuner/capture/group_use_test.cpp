#include "tuner/capture/group_use.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "tuner/base/error.hpp"
#include "tuner/capture/preprocessor.hpp"

namespace ktune::capture {
namespace {

/// On a device that defines three macros.
std::string preprocessed(const std::string& source, const std::vector<std::string>& options = {}) {
    DeviceMacros known{{"__OPENCL_VERSION__", "120"}, {"cl_khr_fp64", "1"}, {"max", "_cl_max"}};
    const auto probe = [](const std::set<std::string>& names, DeviceMacros& macros) {
        for (const auto& name : names) macros[name].reset();
    };
    const ProgramFiles program{source, {{"once.h", "#pragma once\nincluded\n"}}, options};
    auto code = preprocess(program, known, probe);
    if (!code.empty()) code.pop_back();
    return code;
}

std::string use_in(const std::string& source) {
    return find_group_use(preprocessed(source), "k").value_or("");
}

std::string kernel_with(const std::string& statement) {
    return "kernel void k(global int* y) { " + statement + "; }\n";
}

}  // namespace

TEST_CASE("macros expand as in C") {
    for (const auto& example : std::vector<std::pair<std::string, std::string>>{
             {"#define a a b\n#define b a\na", "a a"},
             {"#define f(x) x + f(x)\nf(f(1))", "1 + f ( 1 ) + f ( 1 + f ( 1 ) )"},
             {"#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"},
             {"#define f (x) y\nf(1)", "( x ) y ( 1 )"},
             {"#define f(x) y\nf + f\n(\n)", "f + y"},
             {"#define j(a, b, c) a ## b ## c\nj(x,,z) j(,y,) j(,,) j(p q, r s,)", "xz y p qr s"},
             {"#define j(a, b) a##b\n#define k(a, b) j(a, b)\n#define n 4\nj(x, n) k(x, n)",
              "xn x4"},
             {"#define j(a, b) a##b\n#define k(a, b) j(a, b)\nk(v, __OPENCL_VERSION__)", "v120"},
             {"#define v(a, ...) a(0, ##__VA_ARGS__)\nv(f, (1, 2), 3)", "f ( 0 , ( 1 , 2 ) , 3 )"},
             {"#define s(x) #x\ns(barrier()) \"/*\" max // \\\n hidden", "\"\" \"/*\" max"},
             {"#define a 1\na\n#undef a\na\n#define a 2 /* \n */ 3\na", "1 a 2 3"},
             {"#define f(a, b) b\nf(1,\n#if 0\n2\n#else\n3\n#endif\n)", "3"},
             {"\xEF\xBB\xBF#define a \\ \r\n b\r\na", "b"},
             {"#include \"once.h\"\n#include <once.h>", "included"}}) {
        CAPTURE(example.first);
        CHECK(preprocessed(example.first) == example.second);
    }
    CHECK(preprocessed("a b c d(2)", {"-D a", "-Db=\"x y\"", "-D c=3", "-U c", "-D d(n)=n"}) ==
          "1 x y c 2");
}

TEST_CASE("a condition is worked out with the device's macros, in C's arithmetic") {
    const auto holds = [](const std::string& test) {
        return preprocessed("#define HAS defined(cl_khr_fp64)\n#if 0\n#if /\n#endif\n#elif " +
                            test + "\nyes\n#else\nno\n#endif") == "yes";
    };
    for (const char* test : {"__OPENCL_VERSION__ == 120", "HAS && !defined other", "-1 > 0u",
                             "2 + 3 * 4 == 0xe", "-7 / 2 == -3 && -7 % 2 == -1", "1 || 1 / 0",
                             "(0 ? 1 : 010) == 8L", "-8 >> 1 == ~3", "(6 & 3 | 8 ^ 1) == 11"}) {
        CAPTURE(test);
        CHECK(holds(test));
    }
    for (const char* test : {"unknown", "-1 > 0", "3 - 2 - 1", "1 <= 0 || 0 >= 1 || 2 != 2"}) {
        CAPTURE(test);
        CHECK_FALSE(holds(test));
    }
}

TEST_CASE("what cannot be followed for certain is refused") {
    for (const auto& source : std::vector<std::string>{
             "#if __LINE__ > 1\n#endif", "#if __has_builtin(x)\n#endif", "#if 'a'\n#endif",
             "#if (\n", "#endif", "#error stop", "#include \"other.h\"", "#include NAME",
             "%:define a", "a$b", "// ?\?/\nbarrier(0)", "#pragma pop_macro(\"a\")",
             "#define f(x)\nf(\n#undef g\n)"}) {
        CAPTURE(source);
        CHECK_THROWS_AS(preprocessed(source), Error);
    }
    CHECK_THROWS_AS(preprocessed("", {"-cl-std=CLC++"}), Error);
    CHECK_THROWS_AS(preprocessed("", {"-include", "other.h"}), Error);
}

TEST_CASE("a kernel is judged by what it reaches, and by whole names") {
    const std::string helper = "int helper(void) { return get_num_groups(0); }\n";
    CHECK(use_in(helper + kernel_with("*y = helper()")) == "it uses get_num_groups in helper");
    CHECK(use_in(helper + kernel_with("*y = get_global_id(0)")).empty());
    CHECK(use_in(kernel_with("int work_group_start = 0, locale = 1 /* barrier() */")).empty());
    CHECK(use_in("kernel void other(local int* t) { barrier(0); }" + kernel_with("")).empty());
    CHECK(use_in("int _own(void) { return 1; }" + kernel_with("*y = _own()")).empty());
    CHECK(use_in("kernel void other(void) {}") == "its definition was not found in the source");
    for (const auto& source : std::vector<std::string>{
             "kernel void other(void) { local int t[4]; }" + kernel_with("other()"),
             "typedef local int* tile; kernel void k(tile t) {}",
             "int f(void); " + kernel_with("f()") + "int (f)(void) { return (get_local_id)(0); }",
             "int f(int) __asm__(\"_Z12get_local_idj\");" + kernel_with("f(0)"),
             "int (^f)(void) = ^{ return get_local_size(0); };" + kernel_with("f()"),
             "int f(a) int a; { return get_group_id(a); }" + kernel_with("f(0)"),
             "__attribute__((overloadable)) int f(int a) { return a; }"
             "int __attribute__((overloadable)) f(float a) { return get_local_id(0); }" +
                 kernel_with("f(1.f)"),
             kernel_with("*y = __builtin_amdgcn_workitem_id_x()"), kernel_with("printf(\"\")"),
             kernel_with("*y = sub_group_reduce_add(1)"), kernel_with("asm volatile(\"\")")}) {
        CAPTURE(source);
        CHECK(use_in(source).starts_with("it uses "));
    }
}

TEST_CASE("seeded chains of macros and helpers hide no use of groups, and invent none") {
    // Each has the lines that go ahead of the kernel, and what then stands for the statement {1}.
    const std::vector<std::pair<std::string, std::string>> hidings{
        {"#define {0} {1}\n", "{0}"},
        {"#define {0}(a, ...) __VA_ARGS__\n", "{0}({2}, {1})"},
        {"void {0}(void) {{ {1}; }}\n", "{0}()"},
        {"void {0}_120(void) {{ {1}; }}\nvoid {0}_(void) {{ {2}; }}\n",
         "JOIN({0}_, __OPENCL_VERSION__)()"},
        {"#ifdef cl_khr_fp64\n#define {0} {1}\n#else\n#define {0} {2}\n#endif\n", "{0}"},
        {"#if __OPENCL_VERSION__ > 120\n#define {0} {2}\n#elif 1\n#define {0} {1}\n#endif\n",
         "{0}"},
        {"#define {0}_m {1}\nvoid {0}(void) {{ {0}_m; }}\n#undef {0}_m\n#define {0}_m {2}\n",
         "{0}()"},
        {"#define {0}_m(name, body) void name(void) {{ body; }}\n{0}_m({0}, {1})\n", "{0}()"}};
    const std::vector<std::string> uses{"get_local_id(0)", "barrier(1)", "JOIN(get_local, _id)(0)",
                                        "bar\\\nrier(1)"};
    std::mt19937 random(13);
    for (int round = 0; round < 500; ++round) {
        const bool is_free = random() % 3 == 0;
        std::string statement = uses[random() % uses.size()];
        std::string other = "get_global_id(0)";
        if (is_free) statement.swap(other);
        std::string source = "#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n";
        for (auto depth = 1 + random() % 6; depth > 0; --depth) {
            const auto& hiding = hidings[random() % hidings.size()];
            const auto name = fmt::format("step{}", depth);
            source += fmt::format(fmt::runtime(hiding.first), name, statement, other);
            statement = fmt::format(fmt::runtime(hiding.second), name, statement, other);
        }
        source += kernel_with(statement);
        CAPTURE(source);
        CHECK(use_in(source).empty() == is_free);
    }
}

}  // namespace ktune::capture
