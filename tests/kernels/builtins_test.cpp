// Tries every built-in on seeded sizes and Configs. KTUNE_TEST_ROUNDS=20 tries twenty times as
// many, KTUNE_TEST_SEED=N others, and KTUNE_TEST_KERNEL=NAME those of one built-in.

#include "kernels/builtins.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/support/process.hpp"
#include "tuner/opencl/devices.hpp"
#include "tuner/space/space.hpp"
#include "tuner/trial/checker.hpp"

namespace ktune {
namespace {

std::string setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

/// A real GPU as it is. Another device poses as a CPU, and where asked also as a GPU of no known
/// vendor, whose Configs PoCL takes a long time to compile.
std::vector<Device> poses(Device device, bool as_gpu, Random& random) {
    if (device.type == "gpu" && device.identity.platform != "Oclgrind") return {device};
    device.make = "unknown";
    device.identity.compute_units = static_cast<std::int64_t>(1 + random.below(5));
    std::vector devices(as_gpu ? 2 : 1, device);
    devices.back().type = "gpu";
    devices.front().type = "cpu";
    return devices;
}

bool has_key(const Spec& spec, const std::string& name) {
    return std::ranges::count(spec.problem, name, &ProblemKey::name) > 0;
}

/// Choices, and the sizes that select a program.
Problem random_choices(const Spec& spec, Random& random) {
    Problem problem;
    for (const auto& key : spec.problem) {
        if (!key.choices.empty()) {
            problem[key.name] = key.choices[random.below(key.choices.size())];
        } else if (key.name == "window" || key.name == "iterations") {
            problem[key.name] =
                std::llround(std::pow(key.name == "window" ? 5000 : 100, random.share()));
        }
    }
    return problem;
}

/// With sizes whose product is between `volume` to the power `least` and to the power `most`.
Problem with_sizes(const Spec& spec, Problem problem, double volume, double least, double most,
                   Random& random) {
    const int dimensions = has_key(spec, "m") ? 3 : has_key(spec, "width") ? 2 : 1;
    if (has_key(spec, "k")) volume *= 8;
    for (const auto* name : {"n", "m", "k", "width", "height"}) {
        if (!has_key(spec, name)) continue;
        const double power = least + (most - least) * random.share();
        problem[name] = std::llround(std::pow(volume, power / dimensions));
    }
    return canonical_problem(spec, problem);
}

/// One random Config at a large size, at one of any magnitude, and at 1. Returns how many sizes
/// allowed it.
int try_random_config(Context& context, const Builtin& builtin, Random& random) {
    const auto spec = parse_spec(builtin.files);
    const auto choices = random_choices(spec, random);
    const double volume = context.is_simulator() ? 2'500 : 500'000;
    Config config;
    int tried = 0;
    for (const auto& range : {std::pair{0.85, 1.0}, {0.0, 0.85}, {0.0, 0.0}}) {
        const auto problem = with_sizes(spec, choices, volume, range.first, range.second, random);
        const Space space(make_domain(spec, problem, context.device()));
        if (config.empty()) config = space.config(space.sample(random).value());
        if (!space.contains(config)) continue;
        INFO(spec.name, " ", to_text(problem), " as a ", context.device().type, " of ",
             context.device().identity.compute_units, " units: ", to_text(config));
        Checker checker(context,
                        {.spec = spec, .problem = problem, .reference = builtin.reference});
        CHECK(checker.checked_against() == "reference");
        const auto verdict = checker.check(config);
        CHECK_MESSAGE(verdict.status == Status::ok, verdict.evidence);
        ++tried;
    }
    return tried;
}

}  // namespace

TEST_CASE("every built-in is right on random sizes and Configs") {
    const auto devices = all_devices();
    REQUIRE(!devices.empty());
    const auto real = describe_device(devices.front());
    MESSAGE("on ", real.identity.platform);
    const bool simulated = real.identity.platform == "Oclgrind";
    const auto only = setting("KTUNE_TEST_KERNEL", "");
    const int first_seed = std::stoi(setting("KTUNE_TEST_SEED", "1"));
    const int rounds = std::stoi(setting("KTUNE_TEST_ROUNDS", "1"));
    int tried = 0;
    for (int seed = first_seed; seed < first_seed + rounds; ++seed) {
        // The two drivers get different Configs.
        Random seeds(2 * seed + (simulated ? 1 : 0));
        for (const auto& device : poses(real, simulated || seed > 1, seeds)) {
            Context context(devices.front(), device);
            for (const auto& builtin : builtins()) {
                Random random(seeds.bits());
                if (only.empty() || only == builtin.name) {
                    tried += try_random_config(context, builtin, random);
                }
            }
        }
    }
    CHECK(tried >= rounds);
}

TEST_CASE("Oclgrind finds no race and no stray access in a built-in" *
          doctest::skip(lacks_program("oclgrind"))) {
    const auto outcome = run_program({"oclgrind", "--data-races", "--max-errors", "3",
                                      build_folder() / "test-bin/test_kernels",
                                      "--test-case=every built-in is right*"});
    CHECK_MESSAGE(outcome.status == 0, outcome.out);
    CHECK(outcome.out.find("on Oclgrind") != std::string::npos);
    CHECK_MESSAGE(outcome.err.empty(), outcome.err);
}

TEST_CASE("every usual Problem has a Config on a small device") {
    Device device{.identity = {.compute_units = 1},
                  .max_work_group_size = 256,
                  .max_work_item_sizes = {256, 256, 256},
                  .local_mem_size = 32 << 10,
                  .global_mem_size = std::int64_t{8} << 30,
                  .max_alloc_size = std::int64_t{2} << 30};
    for (const auto& builtin : builtins()) {
        const auto spec = parse_spec(builtin.files);
        INFO(spec.name);
        CHECK(!spec.usual.empty());
        for (const auto& usual : spec.usual) {
            const auto problem = canonical_problem(spec, usual);
            for (const auto* type : {"cpu", "gpu", "accelerator"}) {
                device.type = type;
                const auto config = default_config(make_domain(spec, problem, device));
                CHECK(!make_plan(spec, problem, device, config).launches.empty());
                CHECK(make_metrics(spec, problem, device, config).at("bytes") > 0);
            }
        }
    }
}

}  // namespace ktune
