// One line for each command: the function, in commands/, that describes it. `ktune --help` lists
// the commands of a Topic in this order.

// Topic::tuning
KTUNE_COMMAND(tune_command)
KTUNE_COMMAND(retune_command)
KTUNE_COMMAND(run_command)
KTUNE_COMMAND(init_command)
KTUNE_COMMAND(capture_command)
KTUNE_COMMAND(exec_command)
KTUNE_COMMAND(plan_command)
KTUNE_COMMAND(kernels_command)
KTUNE_COMMAND(bench_command)

// Topic::answers
KTUNE_COMMAND(get_command)
KTUNE_COMMAND(list_command)
KTUNE_COMMAND(show_command)
KTUNE_COMMAND(pin_command)
KTUNE_COMMAND(forget_command)

// Topic::jobs
KTUNE_COMMAND(jobs_command)
KTUNE_COMMAND(watch_command)
KTUNE_COMMAND(cancel_command)
KTUNE_COMMAND(pause_command)
KTUNE_COMMAND(resume_command)

// Topic::files
KTUNE_COMMAND(export_command)
KTUNE_COMMAND(import_command)
KTUNE_COMMAND(report_command)
KTUNE_COMMAND(replay_command)

// Topic::daemon
KTUNE_COMMAND(devices_command)
KTUNE_COMMAND(status_command)
KTUNE_COMMAND(stop_command)
KTUNE_COMMAND(prune_command)
KTUNE_COMMAND(doctor_command)
KTUNE_COMMAND(help_command)
