#include "clients/cli/commands/tuning/open_checks.hpp"

#include <nlohmann/json.hpp>

#include "clients/cli/daemon/daemon.hpp"
#include "clients/cli/daemon/request.hpp"
#include "clients/cli/terminal/outcome.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/spec/open_questions.hpp"

namespace ktune::cli {

Json with_check_warnings(const std::string& kernel, const std::function<Json()>& tune) {
    if (!is_spec_path(kernel)) return tune();
    const Json checks = placed_questions(load_spec(kernel).files);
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
