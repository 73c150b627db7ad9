// One line for each command: the function, in commands/, that describes it. `ktune --help` lists
// the commands of a Topic in this order.

// Topic::tuning

// Topic::answers

// Topic::jobs

// Topic::files

// Topic::daemon
KTUNE_COMMAND(devices_command)
