#include "clients/cli/commands/open_checks.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/draft/questions.hpp"

namespace ktune::cli {
namespace {

Json open_checks(const std::string& file, const std::string& toml) {
    auto checks = Json::array();
    for (const auto& question : open_questions(toml))
        checks.push_back(fmt::format("{}:{}: {}", file, question.line, question.text));
    return checks;
}

}  // namespace

Json stored_checks(Daemon& daemon, const Json& params) {
    const auto* key = params.contains("spec") ? "spec" : "kernel";
    try {
        const auto source = daemon.call("source", {{key, params.at(key)}});
        const std::string file = source.at("main");
        return open_checks(file, source.at("files").at(file));
    } catch (const RpcError&) {
        return Json::array();  // It has no Spec, which the request itself will say.
    }
}

Json local_checks(const std::string& kernel) {
    if (!is_spec_path(kernel)) return Json::array();
    const auto files = load_spec(kernel).files;
    return open_checks(files.main, files.texts.at(files.main));
}

Json with_check_warnings(const Json& checks, const std::function<Json()>& tune) {
    if (checks.empty()) return tune();
    const auto warning = check_warning(checks);
    tell(warning);
    for (const auto& check : checks) tell("  - " + wrapped(printable(check.get<std::string>()), 4));
    try {
        auto result = tune();
        if (result.is_object()) result["check"] = checks;
        return result;
    } catch (const RpcError& error) {
        throw RpcError(error.code, error.kind, error.what() + ('\n' + warning));
    }
}

}  // namespace ktune::cli
