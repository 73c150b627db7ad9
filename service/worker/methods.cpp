#include "service/worker/methods.hpp"

#include <algorithm>
#include <chrono>

#include "kernels/builtins.hpp"
#include "service/worker/messages.hpp"
#include "tuner/trial/binary_cache.hpp"
#include "tuner/trial/single_run.hpp"

namespace ktune::worker {
namespace {

constexpr double short_span_us = 2'000;
constexpr double long_span_us = 200'000;

/// A Spec that only has a built-in's name gets none of its host code, which trusts its buffers.
const Builtin* builtin_of(const Spec& spec) {
    const auto* builtin = find_builtin(spec.name);
    return builtin != nullptr && parse_spec(builtin->files).hash == spec.hash ? builtin : nullptr;
}

Subject subject_of(const Json& request) {
    Subject subject{.spec = parse_spec(request.at("files").get<SpecFiles>()),
                    .problem = request.at("problem").get<Problem>()};
    if (const auto inputs = request.value("inputs", Json()); !inputs.is_null()) {
        subject.inputs = inputs.get<Inputs>();
    }
    if (request.contains("default")) subject.default_config = request["default"].get<Config>();
    subject.script.python = request.value("python", subject.script.python);
    subject.script.limit_s = request.value("script_limit_s", subject.script.limit_s);
    if (const auto* builtin = builtin_of(subject.spec)) subject.reference = builtin->reference;
    return subject;
}

Json outcome_of(const Verdict& verdict) {
    return Outcome{.status = to_text(verdict.status),
                   .time_us = verdict.timing.time_us,
                   .repeats = verdict.timing.repeats,
                   .evidence = verdict.evidence,
                   .output_digest = verdict.digest,
                   .tainted = verdict.tainted,
                   .rounding_keys = verdict.rounding.keys,
                   .rounding_width = verdict.rounding.width,
                   .resources = verdict.resources};
}

/// The median of a few runs, each on a fresh copy of the inputs.
double time_on_host_us(HostFunction function, const Checker& checker) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times_us;
    const auto begun = Clock::now();
    do {
        const auto copy = checker.copy_to_host();
        const auto start = Clock::now();
        function(copy.data);
        times_us.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    } while (times_us.size() < 15 && Clock::now() - begun < std::chrono::milliseconds(200));
    std::ranges::sort(times_us);
    return times_us[(times_us.size() - 1) / 2];
}

}  // namespace

Methods::Methods(std::filesystem::path cache, StageListener entered)
    : cache_(std::move(cache)), entered_(std::move(entered)) {}

Json Methods::call(const Json& request) {
    const auto method = request.at("method").get<std::string>();
    const auto config = [&] { return request.at("config").get<Config>(); };
    if (method == "trial") {
        return outcome_of(checker().trial(config(), request.value("best_us", 0.0)));
    }
    if (method == "check") return outcome_of(checker().check(config()));
    if (method == "time") return outcome_of(checker().time(config(), short_span_us));
    if (method == "shares") return checker().launch_shares(config());
    if (method == "measure") return measure(config());
    if (method == "prepare") return prepare(request);
    if (method == "judge") {
        checker().consult_default();
        return prepared();
    }
    if (method == "run") return run(request);
    if (method == "inspect") {
        entered_(Stage::building);
        return inspect(request);
    }
    if (method == "devices") return list_devices(request);
    if (method == "cuda") return examine_cuda();
    if (method == "load") return load_of(request);
    if (method == "compile") {
        entered_(Stage::building);
        return compile_plan(request, cache_);
    }
    if (method == "open") {
        checker_.reset();
        device_ = open_device(request, cache_);
    } else if (method == "build") {
        build(request);
    } else if (method == "release") {
        checker_.reset();
        if (device_.backend) device_.backend->forget_programs();
        if (const auto most = request.value("cache_bytes", std::int64_t{0}); most > 0) {
            trim_cache(cache_, most);
        }
    } else {
        throw Error("ktune-worker has no method \"" + method + "\"; is it of another version?");
    }
    return {};
}

Backend& Methods::backend() {
    if (!device_.backend) throw Error("ktune-worker was not told to open a device");
    return *device_.backend;
}

Checker& Methods::checker() {
    if (!checker_) throw Error("ktune-worker was not told to prepare a Problem");
    return *checker_;
}

void Methods::build(const Json& request) {
    if (!device_.build_ahead) throw Error("ktune-worker was not opened as a builder");
    for (const auto& program : request.at("programs")) {
        entered_(Stage::building);
        try {
            device_.build_ahead(program.get<Program>());
        } catch (const Error&) {
            continue;  // The Trial meets the same failure, and records it.
        }
    }
}

Json Methods::prepare(const Json& request) {
    entered_(Stage::preparing);
    checker_.reset();
    auto subject = subject_of(request);
    plain_ = subject.reference != nullptr ? find_builtin(subject.spec.name)->plain : nullptr;
    subject.hold_default = request.value("hold_default", false);
    host_clock_ = backend().times_by_host();  // While the device has memory to spare.
    checker_.emplace(backend(), std::move(subject), entered_);
    return prepared();
}

Json Methods::prepared() {
    const auto& ready = checker();
    return Prepared{ready.checked_against(), ready.has_fixed_data(), ready.blind_spot(),
                    host_clock_, ready.awaits_default()};
}

Json Methods::measure(const Config& config) {
    auto verdict = checker().check(config);
    if (verdict.status != Status::ok) return outcome_of(verdict);
    const double error = checker().relative_error();
    auto result = outcome_of(checker().time(config, long_span_us));
    result["error"] = error;
    if (plain_ != nullptr) {
        entered_(Stage::preparing);
        result["plain_time_us"] = time_on_host_us(plain_, checker());
    }
    return result;
}

Json Methods::run(const Json& request) {
    entered_(Stage::preparing);
    checker_.reset();
    std::optional<std::filesystem::path> out;
    if (const auto folder = request.value("out", Json()); !folder.is_null()) {
        out = folder.get<std::string>();
    }
    const auto ran = run_alone(backend(), subject_of(request), request.at("config").get<Config>(),
                               out, entered_);
    auto result = outcome_of(ran.verdict);
    result["files"] = ran.files;
    return result;
}

}  // namespace ktune::worker
