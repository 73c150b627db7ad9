#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include <memory>
#include "tuner/spec/spec.hpp"
#include "tuner/trial/expectation.hpp"
#include "tuner/trial/script/host_script.hpp"
#include "tuner/trial/timer.hpp"

namespace ktune {

/// What became of one Config.
struct Verdict {
    Status status = Status::ok;
    Timing timing;
    std::string evidence;
    std::string digest;    ///< See Fault.
    bool tainted = false;  ///< The process or its Backend may be damaged.
    Rounding rounding;
    Resources resources = {};
};

/// A Spec at one Problem.
struct Subject {
    Spec spec;
    Problem problem;  ///< In canonical form.
    Inputs inputs;
    std::optional<Config> default_config;  ///< Worked out if it is not given.
    HostFunction reference = nullptr;      ///< A built-in's host code.
    ScriptSettings script;
    /// If the default Config must give expected values, it waits for Checker::consult_default.
    bool hold_default = false;
};

/// Fills in the default Config. Throws InputError for a Problem that does not fit the device.
[[nodiscard]] Subject with_default_config(Subject subject, const Device& device);

/// Runs, checks and times Configs of one Subject, in this process:
///
///     OpenClBackend backend(all_devices().front());
///     Checker checker(backend, {.spec = spec, .problem = canonical_problem(spec, {})});
///     const auto verdict = checker.check(config);
class Checker {
public:
    /// Makes the buffers, the inputs and the expected values. Throws InputError for a Problem that
    /// does not fit, and Error when the reference fails.
    Checker(
        Backend& backend, Subject subject, StageListener entered = [](Stage) {});
    Checker(const Checker&) = delete;
    Checker& operator=(const Checker&) = delete;

    /// Whether no Config can be checked before consult_default, which throws as the constructor
    /// does.
    [[nodiscard]] bool awaits_default() const {
        return subject_.spec.check && !expectation_.is_complete();
    }
    void consult_default();

    /// "file", "reference", "default" or "none"
    [[nodiscard]] const std::string& checked_against() const { return checked_against_; }
    [[nodiscard]] bool has_fixed_data() const { return fixture_.fixed_data; }

    /// Which wrong result would pass the check, and how to mend that. Empty if none is known.
    [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }

    /// Builds the Config and runs it twice, first on poisoned scratch and then on what that left,
    /// with other values in the guard zones. The `out` buffers start poisoned, and all buffers are
    /// judged after each run.
    [[nodiscard]] Verdict check(const Config& config);

    /// Checks, then times. `best_us` is the time to beat, or 0.
    [[nodiscard]] Verdict trial(const Config& config, double best_us);

    /// Times for about `span_us`, and checks nothing.
    [[nodiscard]] Verdict time(const Config& config, double span_us);

    /// Timer::launch_shares. Throws Error if the Config fails.
    [[nodiscard]] std::vector<LaunchShare> launch_shares(const Config& config);

    /// Expectation::relative_error of the last run that was checked.
    [[nodiscard]] double relative_error() const { return expectation_.relative_error(); }

    [[nodiscard]] HostCopy copy_to_host() const {
        return workspace_.copy_to_host(subject_.problem);
    }

private:
    struct Loaded {
        Config config;
        std::unique_ptr<Runnable> runnable;
        double last_run_us = 0;  ///< 0 until it has run.
    };

    [[nodiscard]] std::vector<Check> checks_of(const Config& config) const;
    void expect();
    /// `reference` is the `[[reference]]`, or null.
    void find_blind_spot(Runnable* reference);
    [[nodiscard]] std::unique_ptr<Runnable> run_reference(bool launched);
    [[nodiscard]] Loaded& load(const Config& config);
    void run(Loaded& loaded);
    [[nodiscard]] Verdict checked_runs(Loaded& loaded);
    [[nodiscard]] Verdict attempt(const Config& config,
                                  const std::function<Verdict(Loaded&)>& work);

    Backend* backend_;
    Subject subject_;
    StageListener entered_;
    Plan default_plan_;
    std::unique_ptr<HostScript> script_;  ///< Kept only while it has a `check` to run.
    Fixture fixture_;
    Workspace workspace_;
    Expectation expectation_;
    Timer timer_;
    std::string checked_against_ = "none";
    std::string blind_spot_;
    std::list<Loaded> loaded_;  ///< The newest first.
};

/// The Verdict on a Config whose build or run threw `error`.
[[nodiscard]] Verdict failure_verdict(Backend& backend, const Error& error);

}  // namespace ktune
