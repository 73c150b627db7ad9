#include "tuner/trial/single_run.hpp"

#include "tuner/plan/npy.hpp"

namespace ktune {

SingleRun run_alone(Context& context, Subject subject, const Config& config,
                    const std::optional<std::filesystem::path>& out, const StageListener& entered) {
    const auto& device = context.device();
    subject = with_standard(std::move(subject), device);
    const auto plan = make_plan(subject.spec, subject.problem, device, config);
    Workspace workspace(
        context, plan,
        make_fixture(subject.spec, subject.problem, device, *subject.standard, subject.inputs),
        entered);
    // A built-in's host code refuses data that would lead its kernels outside their buffers.
    if (subject.reference != nullptr && !subject.inputs.empty()) {
        subject.reference(workspace.copy_to_host(subject.problem).data);
    }

    SingleRun ran;
    try {
        entered(Stage::building);
        auto launcher = context.load(plan);
        workspace.bind(launcher);
        workspace.poison(Role::scratch, Poison::first);
        for (const auto& guarded : workspace.buffers()) {
            if (guarded.buffer().role != Role::out) continue;
            fill_memory(context, guarded.get(), guarded.buffer().size_bytes(), 0, 1);
        }
        entered(Stage::warming);
        ran.verdict.timing = {Timer(context, workspace, false, entered).run_once(launcher), 1};
    } catch (const Error& error) {
        return {failure_verdict(context, error)};
    }
    entered(Stage::checking);
    if (const auto stray = workspace.stray_write()) {
        return {{.status = Status::wrong, .evidence = *stray, .tainted = true}};
    }
    for (const auto& guarded : workspace.buffers()) {
        const auto& buffer = guarded.buffer();
        if (!out || !is_output(buffer)) continue;
        const auto path = *out / (buffer.name + ".npy");
        write_npy(path, buffer.type,
                  MappedMemory(context, guarded.get(), buffer.size_bytes()).bytes());
        ran.files[buffer.name] = path;
    }
    return ran;
}

}  // namespace ktune
