// Tries every built-in on seeded sizes and Configs. KTUNE_TEST_ROUNDS=20 tries twenty times as
// many, KTUNE_TEST_SEED=N others, and KTUNE_TEST_KERNEL=NAME those of one built-in.

#include "kernels/builtins.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/support/process.hpp"
#include "tuner/opencl/backend.hpp"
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

/// The sizes that say how large a Problem is, which are those that its usual Problems give.
std::vector<std::string> extents(const Spec& spec) {
    std::vector<std::string> names;
    for (const auto& key : spec.problem) {
        if (key.choices.empty() && spec.usual.at(0).contains(key.name)) names.push_back(key.name);
    }
    return names;
}

/// Random choices, and a random value for each size that no buffer grows with, such as the length
/// of a window. Such a size may multiply the work, so one with a large default gets less room.
Problem random_choices(const Spec& spec, Device device, Random& random) {
    // The default sizes are only compared, and need not fit.
    device.global_mem_size = device.max_alloc_size = std::int64_t{1} << 40;
    const auto bytes = [&](const Problem& given) {
        return require_fit(spec, canonical_problem(spec, given), device);
    };
    const auto defaults = canonical_problem(spec, {});
    Problem problem;
    for (const auto& key : spec.problem) {
        if (!key.choices.empty()) {
            problem[key.name] = key.choices[random.below(key.choices.size())];
            continue;
        }
        const auto size = defaults.at(key.name).integer();
        if (bytes({{key.name, size + 1}}) == bytes({})) {
            const double most = 1e5 / static_cast<double>(std::max<std::int64_t>(size, 20));
            problem[key.name] = std::llround(std::pow(most, random.share()));
        }
    }
    return problem;
}

/// The power of its extents by which a kernel's work grows: 1 for a vector, 3 for a product of
/// matrices or for a grid that is given by its side.
double dimensions(const Spec& spec, const Device& device) {
    const auto work = [&](std::int64_t side) {
        Problem problem;
        for (const auto& name : extents(spec)) problem[name] = side;
        problem = canonical_problem(spec, problem);
        const auto config = default_config(make_domain(spec, problem, device));
        auto metrics = make_metrics(spec, problem, device, config);
        return metrics.contains("flops") ? metrics.at("flops") : metrics.at("bytes");
    };
    return std::round(std::log2(work(64) / work(32)));
}

/// With extents whose work is between `volume` to the power `least` and to the power `most`.
Problem with_sizes(const Spec& spec, const Device& device, Problem problem, double volume,
                   double least, double most, Random& random) {
    const auto names = extents(spec);
    const double root = dimensions(spec, device);
    // Three extents would each be too short to span several tiles.
    if (names.size() > 2) volume *= 8;
    for (const auto& name : names) {
        const double power = least + (most - least) * random.share();
        problem[name] = std::llround(std::pow(volume, power / root));
    }
    return canonical_problem(spec, problem);
}

/// One random Config at a large size, at one of any magnitude, and at 1. It is drawn from the
/// Space of the large size, which must therefore allow it; the smaller ones need not.
void try_random_config(OpenClBackend& backend, const Builtin& builtin, Random& random) {
    const auto spec = parse_spec(builtin.files);
    const auto choices = random_choices(spec, backend.device(), random);
    const double volume = backend.is_simulator() ? 2'500 : 500'000;
    Config config;
    int tried = 0;
    for (const auto& range : {std::pair{0.85, 1.0}, {0.0, 0.85}, {0.0, 0.0}}) {
        const auto problem =
            with_sizes(spec, backend.device(), choices, volume, range.first, range.second, random);
        const Space space(make_domain(spec, problem, backend.device()));
        if (config.empty()) config = space.config(space.sample(random).value());
        if (!space.contains(config)) continue;
        INFO(spec.name, " ", to_text(problem), " as a ", backend.device().type, " of ",
             backend.device().identity.compute_units, " units: ", to_text(config));
        Checker checker(backend,
                        {.spec = spec, .problem = problem, .reference = builtin.reference});
        CHECK(checker.checked_against() == "reference");
        CHECK(checker.blind_spot().empty());
        const auto verdict = checker.check(config);
        CHECK_MESSAGE(verdict.status == Status::ok, verdict.evidence);
        ++tried;
    }
    CHECK_MESSAGE(tried > 0, spec.name, " was not checked at all");
}

Device modest_device(const std::string& type, std::int64_t compute_units) {
    return {.identity = {.compute_units = compute_units},
            .type = type,
            .max_work_group_size = 256,
            .max_work_item_sizes = {256, 256, 256},
            .local_mem_size = 32 << 10,
            .global_mem_size = std::int64_t{8} << 30,
            .max_alloc_size = std::int64_t{2} << 30,
            .fp64 = true};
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
    REQUIRE(rounds > 0);
    REQUIRE((only.empty() || find_builtin(only) != nullptr));
    for (int seed = first_seed; seed < first_seed + rounds; ++seed) {
        // The two drivers get different Configs.
        Random seeds(2 * seed + (simulated ? 1 : 0));
        for (const auto& device : poses(real, simulated || seed > 1, seeds)) {
            OpenClBackend backend(devices.front(), device);
            for (const auto& builtin : builtins()) {
                Random random(seeds.bits());
                if (only.empty() || only == builtin.name) {
                    try_random_config(backend, builtin, random);
                }
            }
        }
    }
}

TEST_CASE("Oclgrind finds no race and no stray access in a built-in" *
          doctest::skip(skips_without("oclgrind"))) {
    const auto outcome = run_program({"oclgrind", "--data-races", "--max-errors", "3",
                                      build_folder() / "test-bin/test_kernels",
                                      "--test-case=every built-in is right*"});
    CHECK_MESSAGE(outcome.status == 0, outcome.out);
    CHECK(outcome.out.find("on Oclgrind") != std::string::npos);
    CHECK_MESSAGE(outcome.err.empty(), outcome.err);
}

TEST_CASE("every usual Problem has a Config on a small device") {
    auto device = modest_device("cpu", 1);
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

TEST_CASE("gemm's default needs no search, and keeps a device busy whatever the shape") {
    const auto spec = parse_spec(find_builtin("gemm")->files);
    Random random(1);
    const auto side = [&] { return std::llround(std::pow(2.0, 16 * random.share())); };
    for (int round = 0; round < 400; ++round) {
        const auto units = static_cast<std::int64_t>(1 + random.below(128));
        auto device = modest_device(round % 2 == 0 ? "gpu" : "cpu", units);
        if (round % 3 == 0) {
            device.extensions = {"sm_90"};
            device.local_mem_size = device.type == "gpu" ? 48 << 10 : 1 << 20;
        }
        const std::int64_t m = side();
        const std::int64_t n = side();
        const std::int64_t k = side();
        const auto problem = canonical_problem(
            spec, {{"m", m}, {"n", n}, {"k", k}, {"dtype", round % 4 < 2 ? "float" : "double"}});
        INFO(to_text(problem), " on a ", device.type, " of ", units, " units");
        const auto domain = make_domain(spec, problem, device);
        const auto config = default_config(domain);
        CHECK(config == to_config(domain, domain.default_point));

        const auto launch = make_plan(spec, problem, device, config).launches.at(0);
        std::int64_t groups = 1;
        for (std::size_t i = 0; i < launch.global.size(); ++i) {
            groups *= launch.global[i] / launch.local[i];
        }
        // A piece is what is worth a group of its own: 64 x 64 of c, and on a GPU 512 steps.
        const auto pieces = (m / 64) * (n / 64) * (device.type == "gpu" ? k / 512 : 1);
        CHECK(groups >= std::min(pieces, units));
    }
}

}  // namespace ktune
