#include "clients/cpp/tuned_plan.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <utility>

#include <nlohmann/json.hpp>

#include "kernels/builtins.hpp"
#include "service/protocol/channel.hpp"
#include "service/protocol/location.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

/// Only a daemon that has just answered a look-up is waited for so long.
constexpr std::chrono::milliseconds register_timeout(500);

Json source_reply(ktune_client* client, const std::string& kernel) {
    const std::unique_ptr<char, decltype(&ktune_reply_free)> reply(
        ktune_call(client, "source", to_json_text({{"kernel", kernel}}).c_str()), ktune_reply_free);
    if (!reply) throw std::bad_alloc();
    return Json::parse(reply.get());
}

/// A bundle's version of a built-in goes first, since the bundle's Answers are for that one.
Spec find_spec(const std::string& kernel, ktune_client* client) {
    const std::filesystem::path path = kernel;
    if (strcasecmp(path.extension().c_str(), ".toml") == 0) return load_spec(path);
    const auto* builtin = find_builtin(kernel);
    if (ktune_is_frozen(client) != 0) {
        const auto reply = source_reply(client, kernel);
        if (reply.contains("result")) return parse_spec(reply["result"]);
        if (builtin == nullptr) throw InputError(reply.at("error").at("message"));
    }
    if (builtin != nullptr) return parse_spec(builtin->files);
    std::vector<std::string> names;
    for (const auto& each : builtins()) names.push_back(each.name);
    throw InputError(fmt::format("\"{}\" is neither a built-in nor a .toml file{}", kernel,
                                 suggest(kernel, names)));
}

/// Tells the first daemon that takes it of the Spec, so that it can tune it on a miss. Data files
/// are not uploaded: an application must not wait for that.
void offer_spec(const Spec& spec) {
    auto params = register_params(spec.files);
    params["latest"] = false;
    const auto deadline = std::chrono::steady_clock::now() + register_timeout;
    for (const auto& home : lookup_homes()) {
        try {
            Channel(home.socket, deadline).call("register", params, deadline);
            return;
        } catch (const std::exception&) {
            continue;
        }
    }
}

}  // namespace

TunedPlan::TunedPlan(Device device, Load load, const std::string& kernel,
                     const std::string& problem, ktune_client* client)
    : client_(client),
      spec_(find_spec(kernel, client)),
      is_builtin_(find_builtin(kernel) != nullptr),
      may_register_(!is_builtin_),
      load_(std::move(load)),
      device_(std::move(device)) {
    turn_to(problem);
}

std::map<std::string, std::string> TunedPlan::config() const {
    std::map<std::string, std::string> texts;
    for (const auto& [name, value] : choice_.config) texts[name] = value.text();
    return texts;
}

void TunedPlan::turn_to(const std::string& problem) {
    const auto given = Json::parse(problem, nullptr, false);
    if (given.is_discarded()) throw InputError("the Problem must hold finite numbers and UTF-8");
    auto canonical = canonical_problem(spec_, given.get<Problem>());
    auto identity = device_.identity;
    // Whichever NVRTC the daemon has, its row of this card is meant.
    if (language_of(identity) == Language::cuda) identity.driver.clear();
    Json params{{"problem", canonical}, {"device", identity}};
    if (is_builtin_) {
        // The daemon or the snapshot may be of another release, with another id and fewer choices.
        params["kernel"] = spec_.name;
        for (const auto& key : spec_.problem) {
            if (!key.choices.empty() && canonical.at(key.name) == key.choices.front())
                params["problem"].erase(key.name);
        }
    } else {
        params["spec"] = spec_.id;
    }
    Lookup query(ktune_prepare_json(client_, params.dump().c_str(), nullptr), ktune_query_free);
    const auto* answer = ask(query.get());
    choice_ = adopt(answer, canonical);
    problem_ = std::move(canonical);
    query_ = std::move(query);
    answer_ = answer;
}

bool TunedPlan::refresh() {
    const auto* answer = ask(query_.get());
    if (answer == answer_) return false;
    const auto before = std::exchange(choice_, adopt(answer, problem_));
    answer_ = answer;
    return choice_.config != before.config;
}

const ktune_answer* TunedPlan::ask(ktune_query* query) {
    const auto* answer = ktune_get(query);
    const char* kind = ktune_error_kind(answer);
    if (!may_register_ || kind == nullptr || kind != std::string_view("unknown_kernel")) {
        return answer;
    }
    may_register_ = false;
    offer_spec(spec_);
    return ktune_get(query);
}

TunedPlan::Choice TunedPlan::adopt(const ktune_answer* answer, const Problem& problem) {
    const auto domain = make_domain(spec_, problem, device_);
    const auto load = [&](const Config& config) {
        if (query_ && problem == problem_ && config == choice_.config) return;
        load_(make_plan(spec_, problem, device_, config));
    };
    std::string error = ktune_error(answer) == nullptr ? "" : ktune_error(answer);
    std::string warning = ktune_warning(answer) == nullptr ? "" : ktune_warning(answer);
    if (error.empty()) {
        try {
            auto config = Json::parse(ktune_json(answer)).at("config").get<Config>();
            if (is_builtin_) config = carried_config(domain, config).value_or(config);
            if (const auto why = objection(domain, config)) throw Error(*why);
            load(config);
            return {std::move(config), ktune_source(answer), "", warning};
        } catch (const std::exception& failure) {
            error = fmt::format("the {} Config cannot be used: {}", ktune_source(answer),
                                failure.what());
            warning.clear();
        }
    }
    auto config = default_config(domain);
    load(config);
    return {std::move(config), "default", error, warning};
}

}  // namespace ktune
