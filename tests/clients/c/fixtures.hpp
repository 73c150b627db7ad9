#pragma once

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>

#include "ktune.hpp"
#include "tests/support/daemon.hpp"

namespace ktune {

/// Sets variables of this process for as long as it lives.
class ScopedVariables {
public:
    explicit ScopedVariables(const Environment& variables) {
        for (const auto& [name, value] : variables) {
            const char* before = std::getenv(name.c_str());
            before_[name] = before == nullptr ? std::nullopt : std::optional<std::string>(before);
            setenv(name.c_str(), value.c_str(), 1);
        }
    }
    ScopedVariables(const ScopedVariables&) = delete;
    ScopedVariables& operator=(const ScopedVariables&) = delete;
    ~ScopedVariables() {
        for (const auto& [name, value] : before_) {
            value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
        }
    }

private:
    std::map<std::string, std::optional<std::string>> before_;
};

/// A home that clients in this process ask, with a time-out that a busy machine does not reach.
struct ClientHome : TestHome {
    ClientHome() { environment["KTUNE_TIMEOUT_MS"] = "60000"; }

    ScopedVariables variables{{{"KTUNE_HOME", home.state}, {"KTUNE_TIMEOUT_MS", "60000"}}};
};

/// Makes `reduce` at size `n` answer with this `tpb`, without the cost of tuning it.
inline void pin_reduce(const TestHome& home, int n, int tpb) {
    home.call("pin", {{"kernel", "reduce"}, {"problem", {{"n", n}}}, {"config", {{"tpb", tpb}}}});
}

inline int tpb_of(const Query& query) {
    return query.get().value("tpb", -1);
}

}  // namespace ktune
