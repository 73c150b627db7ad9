#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tuner/plan/host.hpp"
#include "tuner/spec/fixture.hpp"
#include "tuner/trial/script/python_process.hpp"

namespace ktune {

struct ScriptSettings {
    std::string python = "python3";
    double limit_s = 300;  ///< For loading the script, and for each call.
};

/// A host script cannot run, fails, hangs or gives what cannot be used. That is never a Config's
/// fault. The first line of the message says all but the traceback.
class ScriptError : public InputError {
public:
    explicit ScriptError(const std::string& message) : InputError(message, "host_failed") {}
};

/// A whole buffer that a script has made.
struct ScriptArray {
    std::vector<std::byte> content;
    bool holes = false;  ///< It has the first poison where the script has masked it.
};

/// A Spec's `host` at one Problem, in a Python process of its own. All here throws ScriptError.
class HostScript {
public:
    /// Null for a Spec that has none. `plan` is any Plan of the Problem.
    [[nodiscard]] static std::unique_ptr<HostScript> start(const Spec& spec, const Problem& problem,
                                                           const Plan& plan,
                                                           const ScriptSettings& settings);

    HostScript(const Spec& spec, const Problem& problem, const Plan& plan, ScriptSettings settings);

    /// Whether it defines "inputs", "reference" or "check".
    [[nodiscard]] bool has(const std::string& function) const {
        return functions_.contains(function);
    }

    /// Replaces the fills of the buffers that `inputs` gives, but for those of `kept`. `script` may
    /// be null.
    [[nodiscard]] static Fixture with_inputs(HostScript* script, Fixture fixture,
                                             const Inputs& kept);

    /// What `reference` makes of the inputs in `data`, by each buffer's place in the Plan.
    [[nodiscard]] std::map<std::size_t, ScriptArray> reference(const HostData& data,
                                                               std::span<const Check> checks);

    /// Why `check` refuses `got`, or nothing. `want` is read only at a buffer's first check. Both
    /// may be the buffer's first elements alone. An exception over a `stand_in` is a refusal.
    [[nodiscard]] std::optional<std::string> check(std::size_t buffer,
                                                   std::span<const std::byte> got,
                                                   std::span<const std::byte> want, bool stand_in);

    /// Whether `check` has the buffer's expected values already.
    [[nodiscard]] bool knows_want(std::size_t buffer) const { return wants_sent_.contains(buffer); }

private:
    using Parts = std::vector<std::span<const std::byte>>;

    /// Sends a request with the bytes of its arrays, and takes the reply's arrays into `made`.
    nlohmann::json call(const std::string& function, nlohmann::json request, const Parts& parts,
                        std::map<std::size_t, ScriptArray>* made = nullptr);
    [[noreturn]] void fail(const std::string& function, const std::string& cause,
                           const std::string& details) const;

    std::string name_;
    Problem problem_;
    std::vector<Buffer> buffers_;
    std::vector<Scalar> scalars_;
    ScriptSettings settings_;
    std::optional<PythonProcess> process_;
    std::set<std::string> functions_;
    std::set<std::size_t> wants_sent_;
};

}  // namespace ktune
