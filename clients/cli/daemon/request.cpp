#include "clients/cli/daemon/request.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "clients/cli/terminal/terminal.hpp"
#include "clients/cli/terminal/text.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/base/text.hpp"
#include "tuner/plan/device_match.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/spec/explain/notes.hpp"

namespace ktune::cli {
namespace {

constexpr std::size_t most_entrants_bytes = 1 << 20;

std::map<std::string, std::string> split_assignments(std::span<const std::string> words,
                                                     std::string_view form) {
    std::map<std::string, std::string> assigned;
    for (const auto& typed : words) {
        const auto word = boost::trim_copy(typed);
        const auto sign = word.find('=');
        if (sign == std::string::npos || sign == 0 || sign + 1 == word.size()) {
            throw InputError(fmt::format("\"{}\" is not of the form {}", word, form));
        }
        if (!assigned.emplace(word.substr(0, sign), word.substr(sign + 1)).second) {
            throw InputError(fmt::format("{} is given more than once", word.substr(0, sign)));
        }
    }
    return assigned;
}

}  // namespace

Option device_option() {
    return {.name = "device",
            .value = "DEVICE",
            .help =
                "a row of `ktune devices`, or a part of a name (default: the first GPU of the "
                "Spec's language, else "
                "the first device)"};
}

Option device_filter_option() {
    return {.name = "device",
            .value = "DEVICE",
            .help = "only this device: a row of `ktune devices`, or a part of a name"};
}

Option in_option() {
    return {.name = "in",
            .value = "BUFFER=FILE",
            .help = "fill a buffer from a .npy file; may be repeated",
            .repeats = true};
}

Option set_option() {
    return {.name = "set",
            .value = "PARAM=VALUE",
            .help = "give a param this value; may be repeated",
            .repeats = true};
}

bool is_spec_path(const std::string& kernel) {
    if (boost::iends_with(kernel, ".cl") && std::filesystem::exists(kernel)) {
        throw InputError(
            fmt::format("{} is a source, not a Spec; `ktune init {}` writes one for it", kernel,
                        shell_word(kernel)));
    }
    return boost::iends_with(kernel, ".toml");
}

Values read_values(std::span<const std::string> words) {
    Values values;
    for (const auto& [name, word] : split_assignments(words, "NAME=VALUE")) {
        values[name] = name == "data" ? Value(word) : parse_value(word);
    }
    return values;
}

Problem read_problem(const Arguments& arguments) {
    return read_values(std::span(arguments.words).subspan(1));
}

Inputs read_inputs(const Arguments& arguments) {
    Inputs inputs;
    for (const auto& [buffer, file] : split_assignments(arguments.all("in"), "BUFFER=FILE")) {
        if (!std::filesystem::is_regular_file(file)) {
            throw InputError(fmt::format("--in {}: there is no file {}", buffer, file));
        }
        std::ifstream content(file, std::ios::binary);
        std::ignore = read_npy_header(content, file);
        inputs[buffer].path = std::filesystem::absolute(file);
    }
    return inputs;
}

Json device_params(const Arguments& arguments) {
    const auto device = arguments.text("device");
    if (!device) return Json::object();
    const auto row = device_row_in(*device);
    return {{"device", row ? Json(*row) : Json(*device)}};
}

std::string register_spec(Daemon& daemon, const Spec& spec, Naming naming) {
    for (const auto& [name, file] : spec.files.data) std::ignore = daemon.upload(file.path);
    auto params = register_params(spec.files);
    params["latest"] = naming == Naming::take;
    return daemon.call("register", params).at("spec");
}

std::vector<Option> search_options() {
    return {{.name = "budget",
             .value = "N|TIME",
             .help = "stop after N new Trials, or after a time such as 30s or 5m (default: when "
                     "more Trials are unlikely to pay)"},
            {.name = "strategy",
             .value = "NAME",
             .help = "how to search (default: auto, which is exhaustive if the Space fits the "
                     "budget, else model)",
             .choices = strategy_names()},
            {.name = "seed", .value = "N", .help = "the seed of the search"},
            {.name = "timeout", .value = "TIME", .help = "the longest that one run may take"},
            {.name = "build-timeout",
             .value = "TIME",
             .help = "the longest that one build may take (default: 3m)"}};
}

Json search_params(const Arguments& arguments) {
    auto params = Json::object();
    if (const auto budget = arguments.text("budget")) {
        const auto value = parse_value(*budget);
        if (value.is_string()) {
            params["budget_s"] = arguments.seconds("budget").value_or(0);
        } else if (value.is_integer() && value.integer() >= 0) {
            params["budget"] = value.integer();
        } else {
            throw InputError(fmt::format(
                "--budget takes a number of Trials, or a time such as 30s, not \"{}\"", *budget));
        }
    }
    if (const auto strategy = arguments.text("strategy")) params["strategy"] = *strategy;
    if (const auto seed = arguments.whole("seed")) params["seed"] = *seed;
    if (const auto timeout_s = arguments.seconds("timeout")) params["timeout_s"] = *timeout_s;
    if (const auto limit_s = arguments.seconds("build-timeout"))
        params["build_timeout_s"] = *limit_s;
    if (const auto file = arguments.text("entrants")) {
        const auto text = plain_text(read_regular_file(*file, most_entrants_bytes));
        params["entrants"] = reading_at(*file, [&] { return Json::parse(text); });
    }
    return params;
}

Json request_params(Daemon& daemon, const Arguments& arguments, Naming naming) {
    auto params = device_params(arguments);
    params["problem"] = read_problem(arguments);
    const auto& kernel = arguments.words.front();
    if (is_spec_path(kernel)) {
        const auto spec = load_spec(kernel);
        if (naming == Naming::take) {
            for (const auto& slip : spec_slips(spec)) tell("note: " + printable(slip));
        }
        params["spec"] = register_spec(daemon, spec, naming);
    } else {
        params["kernel"] = kernel;
    }
    for (const auto& [buffer, file] : read_inputs(arguments)) {
        params["inputs"][buffer] = daemon.upload(file.path);
    }
    if (params.contains("inputs") && !params["problem"].contains("data")) {
        params["problem"]["data"] = "in_" + content_hash(params["inputs"].dump()).substr(0, 8);
    }
    return params;
}

Json filter_params(Daemon& daemon, const Arguments& arguments, Naming naming) {
    if (arguments.words.empty()) return device_params(arguments);
    auto params = request_params(daemon, arguments, naming);
    if (params.at("problem").empty()) params.erase("problem");
    return params;
}

}  // namespace ktune::cli
