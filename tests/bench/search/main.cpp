// Times the set-up of Spaces and the asks of `model` in them, each in a process of its own so that
// its peak memory can be read.

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <ctime>

#include "tests/tuner/space/domains.hpp"
#include "tuner/search/strategy.hpp"

namespace ktune {
namespace {

struct Case {
    const char* name;
    int params;  ///< Of 10 values each.
    std::vector<std::string> constraints;
    int trials = 200;
    int histories = 0;  ///< Of 200 Trials each.
};

/// Processor time, which other programs on the machine disturb less than wall time.
double elapsed_ms(std::clock_t start) {
    return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

History search(const Space& space, const SearchOptions& options, int trials) {
    const auto strategy = make_strategy(space, options);
    History history;
    while (std::ssize(history) < trials) {
        Trial trial{.config = strategy->ask().value(), .time_us = 1};
        for (const auto& [name, value] : trial.config) {
            trial.time_us *= 2 + std::sin(value.number() * name.front() + trial.time_us);
        }
        strategy->tell(trial);
        history.push_back(std::move(trial));
    }
    return history;
}

void measure(const Case& bench) {
    auto start = std::clock();
    const Space space(lettered(bench.params, 10, bench.constraints));
    const double set_up_ms = elapsed_ms(start);

    SearchOptions options{.strategy = "model"};
    for (; std::ssize(options.histories) < bench.histories; ++options.seed) {
        options.histories.push_back(
            search(space, {.strategy = "random", .seed = options.seed}, 200));
    }
    start = std::clock();
    search(space, options, bench.trials);
    const double ask_ms = elapsed_ms(start) / bench.trials;

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("| {} | {:.3g}{} | {:.1f} ms | {} MB | {:.2f} ms |\n", bench.name, space.size(),
               space.listed() ? "" : ", estimated", set_up_ms, usage.ru_maxrss * 1024 / 1'000'000,
               ask_ms);
}

}  // namespace
}  // namespace ktune

int main() {
    const std::vector<ktune::Case> cases{
        {"10^5, no constraint", 5, {}},
        {"the same, 2,000 Trials", 5, {}, 2000},
        {"the same, four histories", 5, {}, 200, 4},
        {"10^7, six chained constraints",
         7,
         {"a * b <= 64", "b + c > 3", "c * d <= 80", "d != e", "(e + f) % 3 != 0", "f * g >= 4"}},
        {"10^7, one constraint on all params", 7, {"a * b * c + d * e * f + g <= 1500"}},
        {"10^12, one constraint on all params", 12, {"a+b+c+d+e+f+g+h+i+j+k+l < 66"}},
        {"10^12, of which one in a million is allowed", 12, {"a+b+c+d+e+f+g+h+i+j+k+l == 24"}},
    };
    fmt::print(
        "| combinations | Configs | set-up | peak memory | ask and tell "
        "|\n|---|---|---|---|---|\n");
    for (const ktune::Case& bench : cases) {
        std::fflush(stdout);
        if (fork() == 0) {
            ktune::measure(bench);
            return 0;
        }
        int status = 0;
        if (wait(&status) < 0 || status != 0) return 1;
    }
}
