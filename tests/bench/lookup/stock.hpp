#pragma once

#include "tests/support/daemon.hpp"

namespace ktune {

/// Writes winners of `reduce` on the default device straight into the database, at the sizes 1001
/// to 1000 + `answers`, each with `trials_each` Trials. Their times are made up. No daemon is left
/// running.
void stock_database(TestHome& home, int answers, int trials_each);

}  // namespace ktune
