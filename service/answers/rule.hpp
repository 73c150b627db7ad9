#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/answers/answer.hpp"
#include "service/answers/log_sizes.hpp"
#include "service/answers/verdicts.hpp"

namespace ktune::service {

/// Many Problems share a winner, so few Configs are ever parsed.
class ParsedConfigs {
public:
    /// Good until the next call.
    [[nodiscard]] const Config& get(const std::string& config);

private:
    std::unordered_map<std::string, Config> parsed_;
};

/// The rule that picks an Answer, applied to one look-up. docs/answers.md gives it in words. Each
/// `find_` returns true if it has filled in `answer`. The last three need the entries placed.
class AnswerRule {
public:
    /// `alike` are the kernel's results on that model of device, those of its own driver first.
    AnswerRule(const KnownKernel& kernel, const DeviceIdentity& identity, const Device* limits,
               const Problem& problem, std::vector<const DeviceResults*> alike,
               ParsedConfigs& parsed);
    AnswerRule(const AnswerRule&) = delete;
    AnswerRule& operator=(const AnswerRule&) = delete;

    Answer answer;

    [[nodiscard]] const std::vector<const DeviceResults*>& alike() const { return alike_; }
    [[nodiscard]] const Verdicts& verdicts() const { return verdicts_; }

    /// A pin that the constraints rule out leaves a warning.
    bool find_pin();

    /// `tuned` or `stale`: the first entry of the Problem's own race that is not ruled out.
    bool find_measured();

    /// After `find_measured`, says which other sizes get the same Config.
    void add_reach();

    /// Of the Configs that were checked for such sizes, the one that the learned model expects to
    /// be fastest, or else the closest winner.
    bool find_nearest();

    /// The closest Config that has passed wherever it was tried, whatever its sizes.
    bool find_unchecked();

    /// `config`, unless that is known to fail and `find_unchecked` has another.
    void find_default(const std::string& config);

private:
    struct Choice {
        const std::string* config = nullptr;
        double time_us = 0;
    };
    using Test = std::function<bool(const std::string& config)>;
    using Choose = std::function<std::optional<Choice>(const DeviceResults&, const ProblemEntry&)>;

    [[nodiscard]] bool is_allowed(const std::string& config) const;
    [[nodiscard]] bool serves_other_sizes(const Winner& winner) const;
    [[nodiscard]] bool is_bounded(const Winner& winner) const;
    [[nodiscard]] bool is_in_range(const ProblemResults& stored) const;
    [[nodiscard]] static std::optional<Choice> first_entry(const ProblemResults& stored,
                                                           const Test& test);
    [[nodiscard]] std::optional<std::size_t> closest_pass(const DeviceResults& results,
                                                          const LearnedSizes& learned,
                                                          std::size_t candidate) const;
    bool find_learned(const DeviceResults& results, const LearnedSizes& learned);
    [[nodiscard]] bool is_far_from_winners(const LogSizes& asked) const;
    bool find_in_models(const std::string& choices);
    bool find_closest_checked();
    bool find_closest(bool with_exact_only, const Choose& choose);
    void serve(Source source, const ProblemEntry& entry, const Choice& choice);
    void warn_of(const char* what, const Failure& failure);

    const KnownKernel& kernel_;
    const DeviceIdentity& identity_;
    const Device* limits_;
    const Problem& problem_;
    const std::vector<const DeviceResults*> alike_;
    ParsedConfigs& parsed_;
    const Verdicts verdicts_;
    const ProblemEntry* served_ = nullptr;
};

}  // namespace ktune::service
