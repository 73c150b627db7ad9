#include "clients/cli/cluster/shard.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <nlohmann/json.hpp>
#include <system_error>

#include "clients/cli/daemon/progress.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/daemon/transfer.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "db/formats/result_file.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/space/space.hpp"

namespace ktune::cli {
namespace {

/// A fresh `KTUNE_HOME` for this process. Its daemon is stopped, and the folder removed, when it
/// goes.
class PrivateHome {
public:
    PrivateHome() : folder_(std::filesystem::temp_directory_path() / "ktune-shard-XXXXXX") {
        if (mkdtemp(folder_.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category(), folder_);
        }
        setenv("KTUNE_HOME", folder_.c_str(), 1);
        unsetenv("KTUNE_SOCKET");
    }
    PrivateHome(const PrivateHome&) = delete;
    PrivateHome& operator=(const PrivateHome&) = delete;

    ~PrivateHome() {
        try {
            if (auto daemon = Daemon::find(home_in(folder_).socket)) daemon->stop();
            std::filesystem::remove_all(folder_);
        } catch (const std::exception& error) {
            tell(fmt::format("ktune: {} is left behind: {}", folder_, error.what()));
        }
    }

private:
    std::string folder_;
};

/// 0/N is N/N, so that parts may be counted from 0 or from 1.
Shard parse_shard(const std::string& word) {
    constexpr std::int64_t most_parts = 100'000;
    const auto slash = word.find('/');
    const auto part = parse_value(word.substr(0, slash));
    const auto parts = parse_value(slash == std::string::npos ? "" : word.substr(slash + 1));
    if (!part.is_integer() || !parts.is_integer() || parts.integer() < 1 ||
        parts.integer() > most_parts || part.integer() < 0 || part.integer() > parts.integer()) {
        throw InputError(
            fmt::format("--shard takes I/N, part I of N such as 2/8, with N up to {}, "
                        "not \"{}\"",
                        most_parts, word));
    }
    return {static_cast<std::uint32_t>(part.integer() % parts.integer()),
            static_cast<std::uint32_t>(parts.integer())};
}

Results earlier_results(const std::string& path) {
    if (!std::filesystem::exists(path) || std::filesystem::is_empty(path)) return {};
    auto file = open_result_file(path, path);
    if (file.format != "ktune")
        throw InputError(path + " is there already, and is no export of ktune's");
    return reading_at(path, [&] { return collect_results(std::move(file.results)); });
}

/// A race within a part of the Space must not outrank the race of the whole.
void make_races_provisional(Results& results, const Results& earlier) {
    std::set<std::int64_t> dated_before;
    for (const auto& set : earlier.sets) {
        for (const auto& race : set.races) dated_before.insert(race.date_us);
    }
    for (auto& set : results.sets) {
        for (auto& race : set.races) {
            if (!dated_before.contains(race.date_us)) race.date_us = 0;
        }
    }
}

/// A part may be empty, or hold no correct Config. Its work is done then, though its Job failed.
/// Gives null for any other failure.
Json without_winner(Daemon& daemon, const RpcError& error) {
    if (error.kind == "cancelled") return nullptr;
    const auto jobs = daemon.call("jobs").at("jobs");
    if (jobs.empty()) return nullptr;
    const auto& job = jobs.back();
    const bool all_failed = job.at("counts").at("ok") == 0 && job.at("trials") == job.at("planned");
    if (error.kind != "empty_space" && !all_failed) return nullptr;
    auto skipped = unfinished_job(job, error);
    skipped["state"] = "skipped";
    return {{"jobs", Json::array({skipped})}, {"new_trials", job.at("trials")}};
}

}  // namespace

Json tune_shard(const Arguments& arguments) {
    const auto file = arguments.text("export");
    if (!file) throw InputError("a shard runs in a home of its own, so it needs --export FILE");
    const auto shard = parse_shard(arguments.text("shard").value_or(""));
    auto params = search_params(arguments);
    params["shard"] = {shard.index, shard.count};
    const auto earlier = earlier_results(*file);

    const PrivateHome home;
    auto daemon = Daemon::start();
    params.update(request_params(daemon, arguments, Naming::take));
    // A file that cannot be written should be known before the Trials are made.
    write_result_file(*file, export_text(earlier));
    send_results(daemon, stream_of(earlier), *file);
    Json result;
    std::exception_ptr failure;
    try {
        result = run_job(daemon, "tune", params);
    } catch (const RpcError& error) {
        failure = std::current_exception();
        if (shard.count > 1) result = without_winner(daemon, error);
    } catch (const Error&) {
        failure = std::current_exception();
    }
    // A batch system's signal may have ended the daemon too.
    daemon = Daemon::start();
    auto results = fetch_results(daemon, Json::object());
    if (shard.count > 1) make_races_provisional(results, earlier);
    write_result_file(*file, export_text(results));
    if (result.is_null()) std::rethrow_exception(failure);
    result["file"] = *file;
    return result;
}

}  // namespace ktune::cli
