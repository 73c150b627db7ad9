#include "tuner/trial/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/plan/kernel_names.hpp"
#include "tuner/trial/evidence.hpp"
#include "tuner/trial/script/script_checks.hpp"
#include "tuner/trial/struct_fields.hpp"

namespace ktune {
namespace {

/// Checking keeps a second copy of each input and image, and the expected values of each output.
Plan with_room(Plan plan, const Device& device, bool checked) {
    double total_bytes = 0;
    for (const auto& buffer : plan.buffers) {
        const int copies = (buffer.image ? 2 : 1) + (is_input(buffer.role) ? 1 : 0) +
                           (checked && is_output(buffer.role) ? 1 : 0);
        total_bytes += static_cast<double>(buffer.size_bytes()) * copies;
    }
    if (total_bytes <= static_cast<double>(device.global_mem_size)) return plan;
    constexpr double mib = 1 << 20;
    throw InputError(
        fmt::format("the buffers and the copies that check them need {:.0f} MiB, but {} has {:.0f} "
                    "MiB; tune a smaller Problem, whose winner also serves larger ones",
                    total_bytes / mib, device.identity.name,
                    static_cast<double>(device.global_mem_size) / mib),
        "too_large");
}

}  // namespace

Subject with_default_config(Subject subject, const Device& device) {
    require_fit(subject.spec, subject.problem, device);
    if (!subject.default_config) {
        subject.default_config = default_config(make_domain(subject.spec, subject.problem, device));
    }
    return subject;
}

Verdict failure_verdict(Backend& backend, const Error& error) {
    if (dynamic_cast<const BuildError*>(&error) != nullptr) {
        return {.status = Status::build_failed, .evidence = error.what()};
    }
    if (backend.works()) return {.status = Status::launch_failed, .evidence = error.what()};
    return {.status = Status::crashed, .evidence = error.what(), .tainted = true};
}

Checker::Checker(Backend& backend, Subject subject, StageListener entered)
    : backend_(&backend),
      subject_(with_default_config(std::move(subject), backend.device())),
      entered_(std::move(entered)),
      default_plan_(with_room(
          make_plan(subject_.spec, subject_.problem, backend.device(), *subject_.default_config),
          backend.device(), subject_.spec.check)),
      script_(HostScript::start(subject_.spec, subject_.problem, default_plan_, subject_.script)),
      fixture_(
          HostScript::with_inputs(script_.get(),
                                  make_fixture(subject_.spec, subject_.problem, backend.device(),
                                               *subject_.default_config, subject_.inputs),
                                  subject_.inputs)),
      workspace_(backend, default_plan_, fixture_, entered_),
      expectation_(backend, workspace_, checks_of(*subject_.default_config)),
      timer_(backend, workspace_, subject_.spec.cold_cache, entered_) {
    if (subject_.spec.check) expect();
    if (script_ && !script_->has("check")) script_.reset();
}

/// A host script's `check` takes structs whole.
std::vector<Check> Checker::checks_of(const Config& config) const {
    const auto checks = make_checks(subject_.spec, subject_.problem, backend_->device(), config);
    return script_ && script_->has("check") ? whole_checks(checks, default_plan_.buffers) : checks;
}

void Checker::expect() {
    checked_against_ = "file";
    for (std::size_t i = 0; i < fixture_.expects.size(); ++i) {
        if (fixture_.expects[i]) expectation_.take_file(i, fixture_.expects[i]);
    }
    if (!expectation_.is_complete()) checked_against_ = "reference";
    if (script_) consult_script(*script_, expectation_, workspace_, subject_.problem);
    if (expectation_.is_complete()) return find_blind_spot(nullptr);
    if (!fixture_.reference.launches.empty()) return find_blind_spot(run_reference(true).get());
    if (subject_.reference != nullptr)
        return expectation_.take_host(subject_.reference, subject_.problem);
    checked_against_ = "default";
    if (!subject_.hold_default) consult_default();
}

void Checker::consult_default() {
    static_cast<void>(run_reference(false));
    find_blind_spot(nullptr);
}

void Checker::find_blind_spot(Runnable* reference) {
    // The inputs and tolerances of a built-in are chosen, and tested, to tell wrong from right.
    if (subject_.reference != nullptr) return;
    blind_spot_ = script_ && script_->has("check")
                      ? script_blind_spot(*script_, expectation_, workspace_)
                      : expectation_.find_blind_spot(reference, entered_);
}

/// Takes the expected values from the `[[reference]]`, or else from the default Config.
std::unique_ptr<Runnable> Checker::run_reference(bool launched) {
    const auto& plan = launched ? fixture_.reference : default_plan_;
    const auto source = fmt::format(
        "{} of {}",
        launched ? std::string("the [[reference]]")
                 : fmt::format("the default Config ({})", to_text(*subject_.default_config)),
        kernels_text(plan));
    try {
        entered_(Stage::building);
        auto reference = backend_->load(plan);
        expectation_.take_runs(*reference, entered_);
        return reference;
    } catch (const ScriptError&) {
        throw;
    } catch (const BuildError& error) {
        throw Error(fmt::format("{} does not build: {}", source, error.what()));
    } catch (const Error& error) {
        if (backend_->works()) {
            throw Error(
                fmt::format("{} cannot give the expected values: {}", source, error.what()));
        }
        throw Error(fmt::format(
            "{} crashed: {}. A buffer's `size` is probably too small for what the kernel reads or "
            "writes",
            source, error.what()));
    }
}

Checker::Loaded& Checker::load(const Config& config) {
    constexpr std::size_t most_loaded = 16;
    const auto known = std::ranges::find(loaded_, config, &Loaded::config);
    if (known != loaded_.end()) {
        loaded_.splice(loaded_.begin(), loaded_, known);
    } else {
        entered_(Stage::building);
        loaded_.push_front({config, backend_->load(make_plan(subject_.spec, subject_.problem,
                                                             backend_->device(), config))});
        if (loaded_.size() > most_loaded) loaded_.pop_back();
    }
    workspace_.bind(*loaded_.front().runnable);
    return loaded_.front();
}

Verdict Checker::attempt(const Config& config, const std::function<Verdict(Loaded&)>& work) {
    try {
        auto& loaded = load(config);
        auto verdict = work(loaded);
        verdict.resources = loaded.runnable->resources();
        return verdict;
    } catch (const ScriptError&) {
        throw;
    } catch (const Error& error) {
        auto verdict = failure_verdict(*backend_, error);
        // The launches ahead of the one that failed have run, and nothing has judged them.
        if (verdict.status == Status::launch_failed) {
            workspace_.restore(Role::in);
            verdict.tainted = workspace_.stray_write().has_value();
        }
        return verdict;
    }
}

void Checker::run(Loaded& loaded) {
    // What is still enqueued must not count against the limit of a run.
    backend_->finish();
    entered_(loaded.last_run_us == 0 ? Stage::warming : Stage::running);
    loaded.last_run_us = timer_.run_once(*loaded.runnable);
}

Verdict Checker::checked_runs(Loaded& loaded) {
    const auto checks = checks_of(loaded.config);
    entered_(Stage::checking);
    for (const auto poison : {Poison::first, Poison::second}) {
        const auto poisoned_run = [&] {
            if (poison == Poison::first) workspace_.poison(Role::scratch, poison);
            workspace_.restore(Role::inout);
            workspace_.poison(Role::out, poison);
            run(loaded);
            entered_(Stage::checking);
        };
        if (subject_.spec.check) workspace_.set_guards(poison);
        poisoned_run();
        if (!subject_.spec.check) continue;
        auto fault = expectation_.judge(checks, poison);
        if (!fault) continue;
        auto rounding = expectation_.explain(*fault, checks, poison, poisoned_run);
        if (poison == Poison::second && !fault->stray_read) {
            const bool scratch =
                std::ranges::count(default_plan_.buffers, Role::scratch, &Buffer::role) > 0;
            fault->evidence = fmt::format("on its second run{}: {}",
                                          scratch ? ", with the scratch that the first left" : "",
                                          fault->evidence);
        }
        return {.status = Status::wrong,
                .evidence = fault->evidence,
                .digest = checked_against_ == "default" ? fault->digest : "",
                .tainted = fault->stray,
                .rounding = std::move(rounding)};
    }
    return {};
}

Verdict Checker::check(const Config& config) {
    return attempt(config, [this](Loaded& loaded) { return checked_runs(loaded); });
}

Verdict Checker::trial(const Config& config, double best_us) {
    return attempt(config, [&](Loaded& loaded) {
        auto verdict = checked_runs(loaded);
        if (verdict.status != Status::ok) return verdict;
        const int samples = subject_.spec.samples;
        verdict.timing = samples > 0
                             ? timer_.time_samples(*loaded.runnable, loaded.last_run_us, samples)
                             : timer_.time(*loaded.runnable, loaded.last_run_us, best_us);
        loaded.last_run_us = verdict.timing.time_us;
        return verdict;
    });
}

Verdict Checker::time(const Config& config, double span_us) {
    return attempt(config, [&](Loaded& loaded) {
        // A Plan that has not run yet runs twice: the first time says little about the next.
        for (int runs = loaded.last_run_us == 0 ? 2 : 0; runs > 0; --runs) {
            workspace_.restore(Role::inout);
            run(loaded);
        }
        const auto timing = timer_.time_for(*loaded.runnable, loaded.last_run_us, span_us);
        loaded.last_run_us = std::min(loaded.last_run_us, timing.time_us);
        return Verdict{.timing = timing};
    });
}

std::vector<LaunchShare> Checker::launch_shares(const Config& config) {
    auto& loaded = load(config);
    if (loaded.runnable->plan().launches.size() < 2) return {};
    if (loaded.last_run_us == 0) {
        workspace_.restore(Role::inout);
        run(loaded);
    }
    return timer_.launch_shares(*loaded.runnable);
}

}  // namespace ktune
