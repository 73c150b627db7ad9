#include <fmt/core.h>

#include <boost/algorithm/string/join.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/parsing/command.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/table.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "clients/cli/terminal/width.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/json.hpp"

namespace ktune::cli {
namespace {

Json run_list(const Arguments& arguments) {
    auto daemon = Daemon::start();
    auto params = filter_params(daemon, arguments);
    if (is_on_screen() && !arguments.has("json")) params["defaults"] = true;
    return daemon.call("list", params);
}

void print_list(const Json& result, const Arguments& /*arguments*/) {
    if (result.at("answers").empty()) {
        say("Nothing is tuned yet. Try `ktune tune reduce`.");
    }
    std::map<std::string, Table> tables;
    const Table blank({"kernel", "Problem", "source", ">time", ">gain", ">rate", "Config"});
    for (const auto& answer : result.at("answers")) {
        const bool timed = has_field(answer, "time_us");
        auto& table = tables.emplace(device_text(answer.at("device")), blank).first->second;
        table.add({answer.at("kernel"), values_text(answer.at("problem")), answer.at("source"),
                   timed ? time_text(answer["time_us"]) : "", gain_text(answer),
                   timed ? rate_text(answer.value("metrics", Json()), answer["time_us"]) : "",
                   config_text(answer)});
    }
    const char* gap = "";
    for (const auto& [device, table] : tables) {
        say(fmt::format("{}{}", std::exchange(gap, "\n"), bold(device)));
        table.print("  ");
    }
    for (const auto& answer : result.at("answers"))
        tell_warning(answer, subject_text(answer) + ": ");
}

Json run_kernels(const Arguments& arguments) {
    auto daemon = Daemon::start();
    if (arguments.words.empty()) return daemon.call("kernels");
    const auto& wanted = arguments.words.front();
    if (is_spec_path(wanted)) return daemon.call("kernels", request_params(daemon, arguments));
    const auto result = daemon.call("kernels");
    std::vector<std::string> names;
    for (const auto& kernel : result.at("kernels")) {
        if (kernel.at("name") == wanted) return {{"kernels", Json::array({kernel})}};
        names.push_back(kernel.at("name"));
    }
    throw InputError(fmt::format("unknown kernel \"{}\"{}", wanted, suggest(wanted, names)),
                     "unknown_kernel");
}

std::string value_list(const Json& values) {
    std::vector<std::string> words;
    for (const auto& value : values) words.push_back(value.get<Value>().text());
    const auto list = boost::join(words, " ");
    return is_wide() ? list : shortened(list, 70);
}

void print_one_kernel(const Json& kernel) {
    say(fmt::format("{} ({})  {}", bold(printable(kernel.at("name").get<std::string>())),
                    kernel.at("kind").get<std::string>(),
                    printable(kernel.value("description", ""))));
    Table problem({"Problem", "default", "choices"});
    for (const auto& key : kernel.at("problem")) {
        problem.add({key.at("name"), key.at("default").get<Value>().text(),
                     value_list(key.value("choices", Json()))});
    }
    Table params({"param", "values"});
    for (const auto& param : kernel.at("params")) {
        params.add({param.at("name"), value_list(param.at("values"))});
    }
    Table buffers({"buffer", "role", "type", "size"});
    for (const auto& buffer : kernel.value("buffers", Json()))
        buffers.add({buffer.at("name"), buffer.at("role"), buffer.at("type"), buffer.at("size")});
    Table scalars({"scalar", "type", "value"});
    for (const auto& scalar : kernel.value("scalars", Json()))
        scalars.add({scalar.at("name"), scalar.at("type"), scalar.at("value")});
    const auto print = [&](const char* part, const Table& table) {
        if (kernel.value(part, Json()).empty()) return;
        fmt::print("\n");
        table.print("  ");
    };
    print("problem", problem);
    print("params", params);
    print("buffers", buffers);
    print("scalars", scalars);
}

void print_kernels(const Json& result, const Arguments& arguments) {
    if (!arguments.words.empty()) return print_one_kernel(result.at("kernels").front());
    Table table({"kernel", "kind", "Problem", "what it does"});
    for (const auto& kernel : result.at("kernels")) {
        std::vector<std::string> names;
        for (const auto& key : kernel.at("problem")) names.push_back(key.at("name"));
        table.add({kernel.at("name"), kernel.at("kind"), boost::join(names, " "),
                   kernel.value("description", "")});
    }
    table.print();
}

}  // namespace

Command list_command() {
    return {.name = "list",
            .topic = Topic::answers,
            .summary = "List what is tuned, and the gain over the default",
            .usage = "[KERNEL]",
            .most_words = 1,
            .options = {device_filter_option()},
            .examples = {"ktune list", "ktune list reduce --device 0"},
            .run = run_list,
            .print = print_list};
}

Command kernels_command() {
    return {.name = "kernels",
            .topic = Topic::tuning,
            .summary = "List the built-in and the registered kernels",
            .usage = "[KERNEL]",
            .most_words = 1,
            .details = "With a KERNEL, print its Problem, params, buffers and scalars.",
            .examples = {"ktune kernels", "ktune kernels reduce"},
            .run = run_kernels,
            .print = print_kernels};
}

}  // namespace ktune::cli
