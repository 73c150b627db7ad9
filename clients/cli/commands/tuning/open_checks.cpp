#include "clients/cli/commands/tuning/open_checks.hpp"

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/spec/open_questions.hpp"

namespace ktune::cli {

Json stored_checks(Daemon& daemon, const Json& params) {
    const auto* key = params.contains("spec") ? "spec" : "kernel";
    try {
        const auto source = daemon.call("source", {{key, params.at(key)}});
        const std::string file = source.at("main");
        return placed_questions({.main = file, .texts = {{file, source.at("files").at(file)}}});
    } catch (const RpcError&) {
        return Json::array();  // It has no Spec, which the request itself will say.
    }
}

Json local_checks(const std::string& kernel) {
    if (!is_spec_path(kernel)) return Json::array();
    return placed_questions(load_spec(kernel).files);
}

Json with_check_warnings(const Json& checks, const std::function<Json()>& tune) {
    if (checks.empty()) return tune();
    tell(listed_checks(checks));
    try {
        auto result = tune();
        if (result.is_object()) result["check"] = checks;
        return result;
    } catch (const RpcError& error) {
        throw RpcError(error.code, error.kind, error.what() + ('\n' + check_warning(checks)));
    }
}

}  // namespace ktune::cli
