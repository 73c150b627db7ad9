#include "tuner/trial/single_run.hpp"

#include "tuner/plan/npy.hpp"

namespace ktune {

SingleRun run_alone(Backend& backend, Subject subject, const Config& config,
                    const std::optional<std::filesystem::path>& out, const StageListener& entered) {
    const auto& device = backend.device();
    subject = with_default_config(std::move(subject), device);
    const auto plan = make_plan(subject.spec, subject.problem, device, config);
    const auto fixture = HostScript::with_inputs(
        HostScript::start(subject.spec, subject.problem, plan, subject.script).get(),
        make_fixture(subject.spec, subject.problem, device, *subject.default_config,
                     subject.inputs),
        subject.inputs);
    Workspace workspace(backend, plan, fixture, entered);
    // A built-in's host code refuses data that would lead its kernels outside their buffers.
    if (subject.reference != nullptr && !subject.inputs.empty()) {
        subject.reference(workspace.copy_to_host(subject.problem).data);
    }

    SingleRun ran;
    try {
        entered(Stage::building);
        const auto runnable = backend.load(plan);
        workspace.bind(*runnable);
        workspace.poison(Role::scratch, Poison::first);
        for (const auto& guarded : workspace.buffers()) {
            if (guarded.buffer().role != Role::out) continue;
            guarded.memory().fill(guarded.buffer().size_bytes(), 0, 1);
        }
        entered(Stage::warming);
        ran.verdict.timing = {Timer(backend, workspace, false, entered).run_once(*runnable), 1};
    } catch (const Error& error) {
        return {failure_verdict(backend, error)};
    }
    entered(Stage::checking);
    if (const auto stray = workspace.stray_write()) {
        return {{.status = Status::wrong, .evidence = *stray, .tainted = true}};
    }
    for (const auto& guarded : workspace.buffers()) {
        const auto& buffer = guarded.buffer();
        if (!out || !is_output(buffer.role)) continue;
        const auto path = *out / (buffer.name + ".npy");
        write_npy(path, buffer, guarded.memory().map(buffer.size_bytes()).bytes());
        ran.files[buffer.name] = path;
    }
    return ran;
}

}  // namespace ktune
