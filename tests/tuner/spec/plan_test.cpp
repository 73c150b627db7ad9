#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/support/sample_spec/sample.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {

TEST_CASE("a Plan holds all that a launch needs, and survives its JSON") {
    const auto spec = axpy_spec();
    Json plan = sample_plan(spec, {{"n", 1025}}, {{"vpt", 4}});
    CHECK(Json(plan.get<Plan>()) == plan);
    plan["programs"][0].erase("source");
    CHECK(plan == Json::parse(R"({"version": 1,
        "programs": [{"options": "", "defines": {"dtype": "float", "dtype_float": "1", "vpt": "4"}}],
        "buffers": [{"name": "x", "role": "in", "type": "float", "size": 1025, "clear": false},
                    {"name": "y", "role": "inout", "type": "float", "size": 1025, "clear": false}],
        "scalars": [{"name": "alpha", "type": "float", "value": 0.5}],
        "launches": [{"program": 0, "kernel": "axpy", "global": [384], "local": [128],
                      "args": [{"buffer": "y"}, {"buffer": "x"}, {"scalar": "alpha"}, {"type": "uint", "value": 1025}]}]})"));
    CHECK(make_metrics(spec, {{"n", 10}, {"dtype", "double"}}, sample_gpu(),
                       {{"tpb", 32}, {"vpt", 1}})
              .at("bytes") == 240);
}

TEST_CASE("only what the source names reaches it") {
    const auto options = [](const std::string& param, const std::string& code) {
        const auto plan =
            sample_plan(axpy_spec({{"[let]", param + "\n[let]"}, {"// Knows", code + " //"}}));
        std::string added;
        for (const auto& [name, value] : plan.programs[0].defines) {
            if (!name.starts_with("dtype") && name != "vpt")
                added += fmt::format(" -D {}={}", name, value);
        }
        return added;
    };
    CHECK(options("a = [true, false]", "int b = a;") == " -D a=1");
    CHECK(options("a = [-0.5]", "int b = a;") == " -D a=-0.5");
    CHECK(options("a = [1]", "/* a */").empty());
    CHECK(options("a = { values = [1], define = false }", "int a;").empty());
    CHECK(options("a = { values = [1], define = true }", "") == " -D a=1");
    CHECK(options("mode = ['fast', 'slow']", "#ifdef mode_fast\n#endif") == " -D mode_fast=1");
    CHECK(options("mode = ['slow', 'fast']", "#ifdef mode_fast\n#endif").empty());
    CHECK(options("[defines]\nHALF = 'n // 2'", "int b = HALF;") == " -D HALF=500");
    CHECK(sample_plan(axpy_spec({{"source", "options = ['-w', '-DT={tile}']\nsource"}}))
              .programs[0]
              .options == "-w -DT=128");
}

TEST_CASE("a value cannot add build options or lines") {
    const auto with = [](const std::string& value) {
        return sample_plan(
                   axpy_spec({{"[let]", "a = [\"" + value + "\"]\n[let]"}, {"// Knows", "a //"}}))
            .programs[0];
    };
    CHECK(with("1 -w").options.empty());
    CHECK(with("1 -w").source.starts_with("#undef a\n#define a 1 -w\n#undef dtype\n"));
    CHECK(refusal([&] {
              with("1\\n#undef vpt");
          }).ends_with("a macro's value cannot hold a line end, a backslash or a comment"));
}

TEST_CASE("passes and steps are unrolled in order, and share programs") {
    const auto plan = sample_plan(axpy_spec({{"[metrics]", R"toml(
[[launch]]
repeat = 3
when = "n > 1"
[[launch.step]]
kernel = "axpy"
args = ["x if pass % 2 == 0 else y", "x", "dtype(pass / 2)", "uint(n / 3)"]
global = ["pass", 2]
[[launch.step]]
kernel = "axpy"
when = "pass != 1"
defines = { vpt = 7 }
args = ["y", "x", "alpha", "uint(10 + pass)"]
global = 1
[metrics])toml"}}));
    std::string launches;
    for (const auto& launch : plan.launches) {
        launches += std::to_string(launch.program) +
                    plan.buffers[std::get<BufferArgument>(launch.arguments[0]).index].name +
                    std::get<ConstantArgument>(launch.arguments[3]).lanes[0].text() + ' ';
    }
    // The first step has no work-items in pass 0.
    CHECK(launches == "0y1000 1y10 0y333 0x333 1y12 ");
    CHECK(plan.programs.at(1).defines.at("vpt") == "7");
    CHECK(std::get<ConstantArgument>(plan.launches.at(2).arguments[2]).lanes ==
          std::vector<Value>{0.5});
    CHECK(plan.launches.at(3).global == std::vector<std::size_t>{2, 2});
    CHECK(plan.launches.at(3).local.empty());
}

TEST_CASE("a vector takes one value for each lane, or one for all") {
    const auto lanes = [](const std::string& value) {
        return sample_plan(axpy_spec({{"\"dtype\", value = 0.5", "\"int2\", value = " + value}}))
            .scalars[0]
            .lanes;
    };
    CHECK(lanes("[1, \"n\"]") == std::vector<Value>{1, 1000});
    CHECK(lanes("3") == std::vector<Value>{3, 3});
    CHECK(refusal([&] { lanes("[1, 2, 3]"); }) ==
          R"(bad_problem: axpy.toml:17: in "1": int2 takes 2 values, not 3)");
}

TEST_CASE("a formula that fails is reported with its line and its values") {
    CHECK(
        refusal([] {
            static_cast<void>(
                sample_plan(axpy_spec({{"size = \"n\"", "size = \"n / 3\""}}), {{"n", 4}}));
        }) ==
        R"(bad_problem: axpy.toml:20: in "n / 3" with n=4: 1.3333333333333333 is not a whole number from 0; divide with // or ceil_div)");
    CHECK(refusal([] {
              static_cast<void>(sample_plan(axpy_spec({{"0.5", "\"1 / (n - 4)\""}}), {{"n", 4}}));
          }) == R"x(bad_problem: axpy.toml:17: in "1 / (n - 4)" with n=4: division by zero)x");
}

}  // namespace ktune
