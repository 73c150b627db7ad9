#pragma once

#include <string>

#include "tuner/trial/expectation.hpp"
#include "tuner/trial/script/host_script.hpp"

/// What a host script adds to an Expectation.
namespace ktune {

/// Takes what the script's `reference` gives, and leaves the verdicts to its `check`, as far as it
/// has those functions. The script and the Workspace must then outlive the Expectation's last use.
void consult_script(HostScript& script, Expectation& expectation, Workspace& workspace,
                    const Problem& problem);

/// Which output that takes no work the script's `check` would pass; or nothing.
[[nodiscard]] std::string script_blind_spot(HostScript& script, const Expectation& expectation,
                                            const Workspace& workspace);

}  // namespace ktune
