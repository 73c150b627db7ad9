#include <fmt/core.h>
#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "service/methods/methods.hpp"
#include "tuner/base/hash.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t longest_study_word = 256;
constexpr std::size_t most_study_params = 64;
constexpr std::size_t most_study_values = 65'536;
constexpr std::size_t longest_evidence = 8192;

void require_study_word(const char* what, const std::string& word) {
    const bool has_control =
        std::ranges::any_of(word, [](unsigned char byte) { return byte < ' '; });
    if (word.empty() || word.size() > longest_study_word || has_control) {
        throw InputError(fmt::format("a Study's {} must be one line of 1 to {} bytes", what,
                                     longest_study_word));
    }
}

void require_param_count(std::size_t count) {
    if (count == 0 || count > most_study_params) {
        throw InputError(fmt::format("a Study has 1 to {} params", most_study_params),
                         count == 0 ? "bad_input" : "limit");
    }
}

std::vector<Param> read_study_params(const Json& lists) {
    require_param_count(lists.size());
    std::vector<Param> params;
    for (const auto& list : lists.items()) {
        require_study_word("param name", list.key());
        if (!list.value().is_array() || list.value().empty() ||
            list.value().size() > most_study_values) {
            RequestFields::refuse("params." + list.key(),
                                  fmt::format("a list of 1 to {} values", most_study_values));
        }
        params.push_back({list.key()});
        std::set<Value> seen;
        for (const auto& value : list.value()) {
            if (seen.insert(value.get<Value>()).second)
                params.back().values.push_back(value.get<Value>());
        }
    }
    return params;
}

std::vector<Config> read_candidates(const Json& rows, const RequestFields& params) {
    const auto* columns = params.array("columns");
    if (columns == nullptr ||
        !std::ranges::all_of(*columns, [](const Json& name) { return name.is_string(); })) {
        RequestFields::refuse("columns", "the list of the candidates' param names");
    }
    require_param_count(columns->size());
    const auto names = columns->get<std::vector<std::string>>();
    for (const auto& name : names) require_study_word("param name", name);
    if (std::set(names.begin(), names.end()).size() != names.size())
        RequestFields::refuse("columns", "distinct");
    if (rows.empty()) throw InputError("\"candidates\" is empty", "empty_space");
    std::vector<Config> candidates;
    for (const auto& row : rows) {
        if (!row.is_array() || row.size() != names.size()) {
            RequestFields::refuse(
                fmt::format("candidates[{}]", candidates.size()),
                fmt::format("a list of {} values, one for each column", names.size()));
        }
        auto& config = candidates.emplace_back();
        for (std::size_t i = 0; i < names.size(); ++i) config[names[i]] = row[i].get<Value>();
    }
    return candidates;
}

std::vector<std::string> read_study_constraints(const RequestFields& params) {
    const auto* constraints = params.array("constraints");
    if (constraints == nullptr) return {};
    if (!std::ranges::all_of(*constraints, [](const Json& text) { return text.is_string(); })) {
        RequestFields::refuse("constraints", "a list of expressions, each a string");
    }
    return constraints->get<std::vector<std::string>>();
}

/// Results are keyed by the name, the version and the params' names. The id covers the rest too.
void identify_study(KernelRecord& record, const RequestFields& params) {
    const auto* version = params.find("version");
    if (version != nullptr && version->is_structured())
        RequestFields::refuse("version", "a string or a number");
    record.hash = study_hash(record.params, version == nullptr ? "" : version->get<Value>().text());
    auto described =
        Json::array({record.name, record.hash, params_json(record.params), record.constraints});
    if (!record.candidates.empty()) described.push_back(record.candidates);
    record.spec = content_hash(described.dump());
}

/// Text is a label as it stands, and not a part of a name.
DeviceIdentity read_study_device(const Store& store, const RequestFields& params) {
    const auto* device = params.find("device");
    auto identity = device != nullptr && device->is_string()
                        ? DeviceIdentity{.name = *device}
                        : read_device(store, params, nullptr).identity;
    require_study_word("device", identity.name);
    return identity;
}

std::vector<Config> read_first_configs(const RequestFields& params) {
    const auto* first = params.array("first");
    if (first == nullptr) return {};
    if (!std::ranges::all_of(*first, [](const Json& config) { return config.is_object(); }))
        RequestFields::refuse("first", "a list of Configs");
    return first->get<std::vector<Config>>();
}

std::vector<Trial> read_client_race(const RequestFields& params) {
    const auto* race = params.array("race");
    if (race == nullptr) return {};
    std::vector<Trial> entries;
    std::set<Config> seen;
    for (const auto& entry : *race) {
        const RequestFields fields(entry);
        const auto time_us = entry.is_object() ? fields.positive("time_us") : std::nullopt;
        if (!time_us || !seen.insert(fields.values("config")).second)
            RequestFields::refuse("race", R"(a list of distinct "config"s, each with a "time_us")");
        entries.push_back({.config = fields.values("config"), .time_us = *time_us});
    }
    return entries;
}

std::shared_ptr<Study> use_study(const Call& call) {
    const auto number = call.params.required_whole("study");
    auto study = call.service.studies.use(number, call.peer);
    call.peer->studies.insert(number);
    return study;
}

}  // namespace

void study_open_method(const Call& call) {
    auto& service = call.service;
    const auto& params = call.params;
    KernelRecord record{.name = params.required_text("name"), .kind = KernelKind::study};
    require_study_word("name", record.name);
    if (const auto named = service.store.catalog()->find_name(record.name);
        named && named->has_spec()) {
        throw InputError(
            fmt::format("\"{}\" is a Spec's name; give the Study another", record.name));
    }
    std::optional<Space> space;
    if (const auto* rows = params.array("candidates")) {
        if (params.find("params") != nullptr)
            throw InputError(R"(give "params" or "candidates", not both)");
        const auto candidates = read_candidates(*rows, params);
        space.emplace(candidates);
        record.params = space->params();
        for (const auto& config : candidates)
            record.candidates.push_back(space->find(config).value());
        std::sort(record.candidates.begin() + 1, record.candidates.end());
    } else if (const auto* lists = params.object("params")) {
        record.params = read_study_params(*lists);
        record.constraints = read_study_constraints(params);
    } else {
        throw InputError(R"(a Study needs "params", or "columns" and "candidates")");
    }
    identify_study(record, params);

    const auto kernel = std::make_shared<const KnownKernel>(std::move(record), service.home.data());
    auto target = make_target(service.store, kernel, read_study_device(service.store, params),
                              kernel->canonical(params.values("problem")));
    if (!space) space.emplace(target.domain(), Shard{}, call.checkpoint);
    StudyOptions options{read_search(params), params.flag("fresh"), params.flag("any_size")};
    options.search.first = read_first_configs(params);
    const auto study = std::make_shared<Study>(service.store, std::move(target), *space, options);
    const auto number = service.studies.add(study, call.peer, service.settings()->max_studies);
    call.reply.result({{"study", number},
                       {"space_size", space_size_json(space->size())},
                       {"stored", study->stored()}});
}

void study_ask_method(const Call& call) {
    call.reply.result(use_study(call)->ask());
}

void study_tell_method(const Call& call) {
    const auto& params = call.params;
    const auto study = use_study(call);
    Trial trial{.status = parse_status(params.text("status").value_or("ok")),
                .evidence = params.text("evidence").value_or("").substr(0, longest_evidence)};
    if (trial.status == Status::ok) {
        const auto time_us = params.positive("time_us");
        if (!time_us) throw InputError(R"(tell a "time_us", or the "status" of a failure)");
        trial.time_us = *time_us;
    }
    call.reply.result(
        study->tell(params.required_whole("trial"), std::move(trial), params.positive("build_s")));
}

void study_close_method(const Call& call) {
    const auto result = use_study(call)->close(read_client_race(call.params));
    const auto number = call.params.required_whole("study");
    call.service.studies.remove(number);
    call.peer->studies.erase(number);
    call.reply.result(result);
}

}  // namespace ktune::service
