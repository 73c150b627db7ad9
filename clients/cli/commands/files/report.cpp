#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/report/choice_map.hpp"
#include "clients/cli/report/page.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "clients/cli/terminal/width.hpp"
#include "db/formats/result_file.hpp"

namespace ktune::cli {
namespace {

/// Thousands of Configs may fail with the same long build log.
constexpr std::size_t most_reported_evidence = 2000;

Json reported_result(Daemon& daemon, const Json& kernel, const Json& answer) {
    Json result = daemon.call("show", {{"spec", kernel.at("spec")},
                                       {"problem", answer.at("problem")},
                                       {"device", answer.at("device")}});
    result["answer"] = answer;
    // Other tuners' files name no default.
    if (kernel.at("kind") == "imported" && !has_field(answer, "default_time_us"))
        result.erase("default_config");
    result["description"] = kernel.value("description", "");
    result["sizes"] = answer.at("sizes");
    for (Json& trial : result.at("trials")) {
        if (!has_field(trial, "evidence")) continue;
        trial["evidence"] = shortened(trial["evidence"].get<std::string>(), most_reported_evidence);
    }
    return result;
}

Json reported_maps(Daemon& daemon, const Json& kernel, const Json& all_answers) {
    auto answers = Json::array();
    std::copy_if(all_answers.begin(), all_answers.end(), std::back_inserter(answers),
                 [&](const Json& answer) { return answer.at("kernel") == kernel.at("name"); });
    return choice_maps(answers, [&](const Json& problem, const Json& device) -> Json {
        try {
            return daemon.call("get", {{"spec", kernel.at("spec")},
                                       {"problem", problem},
                                       {"device", device},
                                       {"queue", false}});
        } catch (const RpcError&) {
            return nullptr;
        }
    });
}

Json run_report(const Arguments& arguments) {
    auto daemon = Daemon::start();
    const Json filter =
        arguments.words.empty() ? device_params(arguments) : request_params(daemon, arguments);
    const Json listed = daemon.call("list", filter);
    const Json known = daemon.call("kernels", filter);
    std::map<std::string, Json> kernels;
    for (const Json& kernel : known.at("kernels")) kernels[kernel.at("name")] = kernel;

    Json data{{"version", daemon.version()},
              {"date_us",
               std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1)},
              {"results", Json::array()},
              {"maps", Json::array()}};
    for (const Json& answer : listed.at("answers")) {
        data["results"].push_back(reported_result(daemon, kernels.at(answer.at("kernel")), answer));
    }
    for (const auto& [name, kernel] : kernels) {
        for (auto& map : reported_maps(daemon, kernel, listed.at("answers")))
            data["maps"].push_back(std::move(map));
    }

    const std::string file = arguments.text("output").value_or("ktune-report.html");
    if (file == "-") {
        fmt::print("{}", report_page(data));
        return nullptr;
    }
    write_result_file(file, report_page(data));
    return {{"file", file}, {"answers", data["results"].size()}};
}

void print_report(const Json& result, const Arguments& /*arguments*/) {
    say(fmt::format("wrote {} with {}", printable(result.at("file").get<std::string>()),
                    count_text(result.at("answers"), "Answer")));
}

}  // namespace

Command report_command() {
    return {
        .name = "report",
        .topic = Topic::files,
        .summary = "Write the results as one HTML page",
        .usage = "[KERNEL]",
        .most_words = 1,
        .details =
            "The page needs no other file and no network. It shows what is tuned on each "
            "device and the gain, and for each kernel a heat map over any two params, which "
            "params matter, the spread of the Trials, convergence, the winner by size, and which "
            "Config is served between the tuned sizes.\n"
            "KERNEL and `--device` keep it to those.",
        .options = {{.name = "output",
                     .value = "FILE",
                     .help =
                         "Where to write it (default: ktune-report.html; - for standard output)",
                     .letter = 'o'},
                    device_option()},
        .examples = {"ktune report", "ktune report reduce -o reduce.html"},
        .run = run_report,
        .print = print_report};
}

}  // namespace ktune::cli
