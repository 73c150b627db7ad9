#include "clients/cli/capture/tune_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <chrono>
#include <cmath>
#include <fstream>
#include <functional>

#include "clients/cli/capture/note.hpp"
#include "clients/cli/daemon/progress.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/spec/open_questions.hpp"

namespace ktune::cli {
namespace {

/// A Spec among those that share a budget.
struct Candidate {
    std::filesystem::path path;
    std::optional<CaptureNote> note;
    std::optional<Spec> spec;  ///< None if it is not to be tuned.
    Json job;
    double time_us = 0;  ///< In the program, or else of one run of its default.
    double weight = 0;
};

/// Other TOML files, such as a project's settings, have no launch.
bool is_spec_file(const std::filesystem::directory_entry& entry) {
    if (!entry.is_regular_file() || !boost::iequals(entry.path().extension().string(), ".toml")) {
        return false;
    }
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
        std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
        if (line.starts_with("[[launch") || line.starts_with("launch=")) return true;
    }
    return false;
}

std::vector<std::filesystem::path> specs_under(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> paths;
    std::filesystem::recursive_directory_iterator entry(
        folder, std::filesystem::directory_options::skip_permission_denied);
    for (; entry != end(entry); ++entry) {
        if (entry->path().filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (is_spec_file(*entry)) {
            paths.push_back(entry->path());
        }
    }
    std::ranges::sort(paths);
    return paths;
}

Json job_without_result(const Candidate& candidate, const char* state, const std::string& why) {
    const auto unread = candidate.note ? candidate.note->spec : candidate.path.stem().string();
    return {{"kernel", candidate.spec ? candidate.spec->name : unread},
            {"problem", Json::object()},
            {"state", state},
            {"error", why}};
}

Candidate read_candidate(const std::filesystem::path& path) {
    Candidate candidate{path};
    try {
        const auto& note = candidate.note = read_note(path);
        if (note) candidate.time_us = note->time_us;
        if (note && !note->reason.empty() && !note->is_edited(path)) {
            candidate.job = job_without_result(candidate, "skipped", note->reason);
        } else if (auto spec = load_spec(path); spec.params.empty()) {
            candidate.job = job_without_result(candidate, "skipped", "it has no params");
        } else {
            candidate.spec = std::move(spec);
        }
    } catch (const InputError& error) {
        candidate.job = job_without_result(candidate, "failed", error.what());
    }
    return candidate;
}

/// Deals out `--budget`. What a Job leaves, or takes beyond its part, changes the parts to come.
class SharedBudget {
public:
    explicit SharedBudget(Json params) : params_(std::move(params)) {
        for (const char* key : {"budget", "budget_s"}) {
            if (params_.contains(key)) whole_ = left_ = params_[key_ = key];
        }
    }

    /// The params of a Job that has this part of the weight that is left, or nothing.
    [[nodiscard]] std::optional<Json> take(double part) {
        // Fewer Trials than this leave a Job with little but its default.
        constexpr double few_trials = 4;
        start_ = std::chrono::steady_clock::now();
        auto params = params_;
        if (whole_ == 0) return params;
        if (left_ <= 0) return std::nullopt;
        params[key_] =
            key_ == "budget_s"
                ? Json(left_ * part)
                : Json(std::llround(std::min(left_, std::max(left_ * part, few_trials))));
        return params;
    }

    void spend(const Json& job) {
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
        left_ -= key_ == "budget_s" ? taken.count() : job.value("new_trials", 0.0);
    }

private:
    Json params_;
    std::string key_;
    double whole_ = 0;
    double left_ = 0;
    std::chrono::steady_clock::time_point start_;
};

Json tune_candidate(Daemon& daemon, const Candidate& candidate, Json params) {
    const Json checks = placed_questions(candidate.spec->files);
    if (!checks.empty()) tell(listed_checks(checks));
    if (candidate.note && !params.contains("device")) params["device"] = candidate.note->device;
    try {
        params["spec"] = register_spec(daemon, *candidate.spec, Naming::take);
        return run_job(daemon, "tune", params);
    } catch (const RpcError& error) {
        const bool is_of_all = error.kind == "unknown_device" && !params["device"].is_object();
        if (is_of_all || error.kind == "cancelled" || error.kind == "no_devices") throw;
        return unfinished_job(job_without_result(candidate, "", ""), error);
    }
}

/// The time of all, with that of captured kernels that got no Spec.
double whole_time_us(const std::vector<Candidate>& candidates) {
    double total_us = 1e-9;
    for (const auto& candidate : candidates) {
        total_us +=
            candidate.time_us / (candidate.note ? std::max(candidate.note->covered, 1e-9) : 1);
    }
    return total_us;
}

Json folder_result(std::vector<Candidate>& candidates) {
    double saved_us = 0;
    for (auto& candidate : candidates) {
        const auto& job = candidate.job;
        if (!has_field(job, "default_time_us") || !has_field(job, "time_us")) continue;
        const double default_us = job["default_time_us"];
        if (!candidate.note) candidate.time_us = default_us;
        saved_us +=
            candidate.time_us * (1 - job["time_us"].get<double>() / std::max(default_us, 1e-9));
    }
    const double total_us = whole_time_us(candidates);
    auto jobs = Json::array();
    for (const auto& candidate : candidates) {
        auto& job = jobs.emplace_back(candidate.job);
        job["spec"] = candidate.path.string();
        job["share"] = candidate.time_us / total_us;
    }
    return {{"jobs", jobs}, {"gain", total_us / (total_us - saved_us)}};
}

}  // namespace

bool is_spec_folder(const std::string& kernel) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(kernel, ignored)) return false;
    if (kernel.find('/') != std::string::npos) return true;
    const auto known = Daemon::start().call("kernels").at("kernels");
    return std::none_of(known.begin(), known.end(),
                        [&](const Json& other) { return other.at("name") == kernel; });
}

Json tune_folder(const Arguments& arguments) {
    for (const char* option : {"in", "detach", "shard", "slurm", "entrants"}) {
        if (arguments.has(option))
            throw InputError(fmt::format("--{} does not go with a folder", option));
    }
    const auto& folder = arguments.words.front();
    if (arguments.words.size() > 1) {
        throw InputError(
            fmt::format("the Specs under {} are tuned at their own default Problems; name one Spec "
                        "to give it {}",
                        folder, arguments.words[1]));
    }
    const auto paths = specs_under(folder);
    if (paths.empty()) {
        throw InputError(fmt::format(
            "there is no Spec under {}; `ktune capture` and `ktune init` write them", folder));
    }
    return tune_specs(paths, arguments);
}

Json tune_specs(const std::vector<std::filesystem::path>& paths, const Arguments& arguments) {
    auto params = search_params(arguments);
    params.update(device_params(arguments));
    std::vector<Candidate> candidates(paths.size());
    std::ranges::transform(paths, candidates.begin(), read_candidate);
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::time_us);

    // More search pays less and less, so the parts are more even than the shares.
    const double total_us = whole_time_us(candidates);
    double weight_left = 0;
    for (auto& candidate : candidates) {
        const double share =
            candidate.note ? candidate.time_us / total_us : 1.0 / std::ssize(paths);
        weight_left += candidate.weight = candidate.spec ? std::sqrt(share) + 1e-3 : 0;
    }
    std::optional<Daemon> daemon;
    SharedBudget budget(params);
    for (auto& candidate : candidates) {
        if (!candidate.spec) continue;
        if (!daemon) daemon = Daemon::start();
        const auto own = budget.take(std::min(candidate.weight / weight_left, 1.0));
        candidate.job = own ? tune_candidate(*daemon, candidate, *own)
                            : job_without_result(candidate, "skipped", "the budget was spent");
        budget.spend(candidate.job);
        weight_left -= candidate.weight;
    }
    return folder_result(candidates);
}

void print_tuned_specs(const Json& result) {
    Table table({"Spec", ">share", ">default", ">tuned", ">gain", "Config"});
    const auto time_of = [](const Json& job, const char* field) {
        return has_field(job, field) ? time_text(job[field]) : "";
    };
    const auto name_of = [](const Json& job) {
        return std::filesystem::path(job.at("spec").get<std::string>()).stem().string();
    };
    for (const auto& job : result.at("jobs")) {
        table.add({name_of(job), share_text(job.at("share")), time_of(job, "default_time_us"),
                   time_of(job, "time_us"), gain_text(job),
                   has_field(job, "error")
                       ? job.at("state").get<std::string>() + ": " + error_text(job)
                       : config_text(job)});
    }
    table.print();
    const auto& jobs = result.at("jobs");
    if (std::any_of(jobs.begin(), jobs.end(),
                    [](const Json& job) { return has_field(job, "time_us"); })) {
        say(fmt::format("\n{}, by the races' figures.",
                        bold(fmt::format("Together the kernels run at {:.2f}x their speed",
                                         result.at("gain").get<double>()))));
    }
    for (const auto& job : result.at("jobs")) {
        for (const std::string note : job.value("notes", Json::array())) {
            // A captured Spec has no other size.
            if (job.at("problem").empty() && note.find("exact size") != std::string::npos) continue;
            fmt::print("{} {}\n", bold("note:"), wrapped(printable(name_of(job) + ": " + note), 6));
        }
    }
    for (const auto& job : result.at("jobs")) {
        if (has_field(job, "check")) fmt::print("{}\n", bold(listed_checks(job["check"])));
    }
}

}  // namespace ktune::cli
