#include "clients/cli/daemon/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "clients/cli/terminal/interrupt.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "clients/cli/terminal/width.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {
namespace {

/// How much of the Job is done, by the clock where the time left is known, else by Trials.
std::optional<double> share_done(const Json& job) {
    if (has_field(job, "left_s")) {
        const double elapsed_s = job.at("elapsed_s");
        return elapsed_s / std::max(elapsed_s + job.at("left_s").get<double>(), 1e-3);
    }
    if (!has_field(job, "planned")) return std::nullopt;
    return job.at("trials").get<double>() / std::max(job.at("planned").get<double>(), 1.0);
}

std::string bar_text(double share) {
    constexpr int cells = 20;
    std::string bar;
    for (int cell = 1; cell <= cells; ++cell) bar += cell <= share * cells + 0.5 ? "█" : "░";
    return bar + ' ';
}

std::string stage_text(const Json& job) {
    const auto phase = job.contains("range") ? "" : job.value("phase", "");
    return phase.empty() ? job.value("state", "") : phase;
}

std::string progress_text(const Json& job) {
    auto text = stage_text(job);
    if (job.at("state") == "running" && job.contains("range")) {
        text = fmt::format("{}, {}", count_text(job.at("tuned_problems"), "Problem"),
                           count_text(job.at("trials"), "Trial"));
        if (has_field(job, "left_s")) text += ", " + duration_text(job.at("left_s")) + " left";
        return job.at("at").empty() ? text : text + ", now " + values_text(job.at("at"));
    }
    if (job.at("state") == "queued" || text == "preparing") return text;
    if (text == "searching") {
        const double trials = job.at("trials");
        text = has_field(job, "planned")
                   ? count_text(trials) + '/' + count_text(job.at("planned"), "Trial")
                   : count_text(trials, "Trial");
        if (has_field(job, "left_s")) text += ", " + duration_text(job.at("left_s")) + " left";
    }
    if (!has_field(job, "best")) return text;
    const double best_us = job.at("best").at("time_us");
    text += ", best " + time_text(best_us);
    if (has_field(job, "default_time_us")) {
        text += fmt::format(" ({:.2f}x)", job.at("default_time_us").get<double>() / best_us);
    }
    return text + ' ' + values_text(job.at("best").at("config"));
}

/// One line that is redrawn on a terminal and wiped at the end. A log gets a line for each stage,
/// and one every few seconds.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (live_) std::fputs("\r\x1b[K", stderr);
    }

    void show(const Json& job) {
        if (job.at("state") != "queued" && job.at("state") != "running") return;
        live_ ? redraw(job) : log(job);
    }

private:
    void redraw(const Json& job) {
        const auto share = share_done(job);
        // The estimate moves both ways, and a bar should not.
        if (share) share_ = std::max(share_, *share);
        const auto line = (share ? bar_text(share_) : "") + progress_text(job);
        // The terminal's echo of Ctrl-C must fit too, or the line wraps and cannot be wiped.
        const auto room = terminal_columns(STDERR_FILENO) - 3;
        fmt::print(stderr, "\r{}\x1b[K", shortened(line, room));
    }

    void log(const Json& job) {
        const auto now = std::chrono::steady_clock::now();
        if (std::exchange(stage_, stage_text(job)) == stage_text(job) && now < next_line_) return;
        next_line_ = now + std::chrono::seconds(3);
        tell(fmt::format("Job {}: {}", job.at("job").get<std::int64_t>(), progress_text(job)));
    }

    bool live_ = is_terminal(STDERR_FILENO);
    double share_ = 0;
    std::string stage_;
    Deadline next_line_;
};

/// On a connection of its own, since the command's is waiting for a Job.
void cancel_from_aside(const std::filesystem::path& socket, const Json& jobs) {
    if (auto daemon = Daemon::find(socket)) cancel_jobs(*daemon, jobs);
}

std::string tuning_text(const Json& job) {
    return fmt::format("Tuning {} on {}", subject_text(job), device_text(job.at("device")));
}

}  // namespace

Json cancel_jobs(Daemon& daemon, Json jobs) {
    // The last first, so that none starts in the place of one just cancelled.
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
        *job = daemon.call("cancel", {{"job", job->at("job")}});
    }
    return jobs;
}

Json watch_job(Daemon& daemon, std::int64_t job) {
    ProgressLine line;
    return daemon.call("watch", {{"job", job}}, [&](const Json& state) { line.show(state); });
}

Json run_job(Daemon& daemon, std::string_view method, Json params) {
    params["detach"] = true;
    const auto job = daemon.call(method, params);
    const OnInterrupt cancel([&] { cancel_from_aside(daemon.socket(), Json::array({job})); });
    tell(tuning_text(job));
    return watch_job(daemon, job.at("job"));
}

Json follow_jobs(Daemon& daemon, const Json& jobs) {
    const OnInterrupt cancel([&] { cancel_from_aside(daemon.socket(), jobs); });
    auto results = Json::array();
    for (const auto& job : jobs) {
        tell(fmt::format("[{}/{}] {}", results.size() + 1, jobs.size(), tuning_text(job)));
        try {
            results.push_back(watch_job(daemon, job.at("job")));
        } catch (const RpcError& error) {
            if (error.kind == "cancelled") throw;
            results.push_back(unfinished_job(job, error));
        }
    }
    return results;
}

Json unfinished_job(const Json& job, const RpcError& error) {
    return {{"kernel", job.at("kernel")},
            {"problem", job.at("problem")},
            {"state", error.kind == "too_large" ? "skipped" : "failed"},
            {"error", error.what()}};
}

}  // namespace ktune::cli
