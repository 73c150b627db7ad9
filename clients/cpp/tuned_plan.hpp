#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "clients/c/include/ktune.h"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// Keeps a device loaded with the Plan of the best Config that is known for a Spec and a Problem.
/// An Answer is used only if the Spec allows it here and it builds; the default Config runs
/// otherwise.
class TunedPlan {
public:
    /// Takes up a Plan. If it throws, the earlier one stays.
    using Load = std::function<void(Plan)>;

    /// `client` must outlive it. Problems are JSON objects.
    TunedPlan(Device device, Load load, const std::string& kernel, const std::string& problem,
              ktune_client* client);

    /// With its values as text.
    [[nodiscard]] std::map<std::string, std::string> config() const;
    [[nodiscard]] const std::string& source() const { return choice_.source; }
    [[nodiscard]] const std::string& error() const { return choice_.error; }
    [[nodiscard]] const std::string& warning() const { return choice_.warning; }

    /// Whether the Config changed.
    bool refresh();

    /// If this throws, the earlier Problem stays.
    void turn_to(const std::string& problem);

private:
    using Lookup = std::unique_ptr<ktune_query, decltype(&ktune_query_free)>;

    struct Choice {
        Config config;
        std::string source;
        std::string error;
        std::string warning;
    };

    [[nodiscard]] const ktune_answer* ask(ktune_query* query);
    [[nodiscard]] Choice adopt(const ktune_answer* answer, const Problem& problem);

    ktune_client* client_;
    Spec spec_;
    bool is_builtin_;
    bool may_register_;
    Load load_;
    Device device_;
    Problem problem_;
    Lookup query_{nullptr, ktune_query_free};
    const ktune_answer* answer_ = nullptr;
    Choice choice_;
};

}  // namespace ktune
