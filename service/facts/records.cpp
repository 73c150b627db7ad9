#include "service/facts/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <utility>

#include "tuner/base/json/text.hpp"

namespace ktune::service {
namespace {

void add_record(std::string& text, std::string_view type,
                std::initializer_list<std::string_view> fields) {
    text += type;
    for (const auto field : fields) {
        text += '\t';
        text += field;
        // In JSON these can only be white space.
        std::replace_if(
            text.end() - std::ssize(field), text.end(),
            [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; }, ' ');
    }
    text += '\n';
}

template <class Number>
std::string number_field(Number number) {
    return fmt::format("{}", number);
}

}  // namespace

void FactWriter::add_devices(const DeviceList& devices) {
    add_record(text_, "devices",
               {to_json_text(devices.present), to_json_text(devices.stored),
                to_json_text(devices.failure)});
}

void FactWriter::add_kernel(const KnownKernel& kernel, bool takes_name, bool is_dormant) {
    const auto& record = kernel.record();
    const Json about{{"hash", record.hash},
                     {"kind", to_text(record.kind)},
                     {"takes_name", takes_name},
                     {"dormant", is_dormant},
                     {"data_sizes", kernel.data_sizes()}};
    add_record(text_, "kernel",
               {json_string(record.name), json_string(record.spec), to_json_text(about),
                to_json_text(kernel_definition(record))});
}

void FactWriter::add_builtin(const Catalog& catalog, const std::string& name) {
    for (const auto& version : catalog.builtin_versions(name)) {
        add_kernel(*version, false, catalog.is_dormant(version));
    }
    for (const auto& [full_name, version] : catalog.released()) {
        if (version->name() != name) continue;
        add_record(text_, "release",
                   {json_string(name), json_string(version->record().spec),
                    json_string(full_name.substr(name.size() + 1))});
    }
}

void FactWriter::turn_to(const std::string& kernel, const std::string& hash,
                         const DeviceIdentity& device) {
    if (key_ == std::tie(kernel, hash, device)) return;
    key_ = {kernel, hash, device};
    add_record(text_, "key", {json_string(kernel), json_string(hash), to_json_text(device)});
}

void FactWriter::add_problem(const StoredProblem& stored) {
    turn_to(stored.kernel, stored.hash, stored.device);
    const auto pin = stored.pin.value_or("");
    const auto study = json_string(stored.study);
    if (!stored.winner) return add_record(text_, "problem", {stored.problem, pin, study, ""});
    const auto& winner = *stored.winner;
    add_record(text_, "problem",
               {stored.problem, pin, study, winner.config, number_field(winner.time_us),
                winner.default_time_us ? number_field(*winner.default_time_us) : "",
                json_string(winner.checked_against), number_field(winner.exact_only),
                number_field(winner.date_us), number_field(winner.checks), winner.judge,
                json_string(winner.constraints), winner.range, winner.entries});
}

void FactWriter::add_trial(const StoredProblem& at, const TrialSummary& trial) {
    turn_to(at.kernel, at.hash, at.device);
    add_record(text_, "trial",
               {at.problem, trial.config, json_string(to_text(trial.status)),
                number_field(trial.inferred), number_field(trial.checks), trial.judge});
}

void FactWriter::add_model(const StoredSizeModel& stored) {
    turn_to(stored.kernel, stored.hash, stored.device);
    add_record(text_, "model",
               {json_string(stored.choices), json_string(stored.results), stored.model});
}

std::string FactWriter::take() {
    std::string taken;
    taken.swap(text_);
    return taken;
}

std::string_view FactRecord::next() {
    const auto field = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(rest_.size(), field.size() + 1));
    return field;
}

std::string FactRecord::text() {
    const auto field = next();
    const bool is_plain = field.size() >= 2 && field.front() == '"' && field.back() == '"' &&
                          field.find('\\') == std::string_view::npos;
    return is_plain ? std::string(field.substr(1, field.size() - 2))
                    : Json::parse(field).get<std::string>();
}

template <class Number>
Number FactRecord::number() {
    const auto field = next();
    Number number{};
    if (std::from_chars(field.begin(), field.end(), number).ec != std::errc()) {
        throw Error(fmt::format("a record of type {} lacks a number", type_));
    }
    return number;
}

DeviceList FactRecord::devices() {
    DeviceList devices;
    Json::parse(next()).get_to(devices.present);
    Json::parse(next()).get_to(devices.stored);
    devices.failure = text();
    return devices;
}

void FactRecord::add_kernel_to(Catalog& catalog) {
    KernelRecord record;
    record.name = text();
    record.spec = text();
    const auto about = Json::parse(next());
    record.hash = about.at("hash");
    record.kind = to_kernel_kind(about.at("kind"));
    read_kernel_definition(Json::parse(next()), record);
    const auto kernel =
        std::make_shared<const KnownKernel>(std::move(record), std::filesystem::path(),
                                            about.at("data_sizes").get<std::vector<std::string>>());
    catalog.add(kernel, about.at("takes_name"));
    if (about.at("dormant") == true) catalog.set_dormant(kernel);
}

void FactRecord::add_release_to(Catalog& catalog) {
    std::ignore = next();
    const auto version = catalog.by_id(text());
    catalog.add_released(text(), version);
}

StoredProblem FactRecord::key() {
    StoredProblem key;
    key.kernel = text();
    key.hash = text();
    key.device = Json::parse(next());
    return key;
}

StoredSizeModel FactRecord::model(const StoredProblem& key) {
    StoredSizeModel stored{.kernel = key.kernel, .hash = key.hash, .device = key.device};
    stored.choices = text();
    stored.results = text();
    stored.model = next();
    return stored;
}

void FactRecord::read_problem(StoredProblem& stored) {
    const auto pin = next();
    stored.pin = pin.empty() ? std::nullopt : std::optional<std::string>(pin);
    stored.study = text();
    stored.winner.reset();
    const auto config = next();
    if (config.empty()) return;
    auto& winner = stored.winner.emplace(Winner{.config = std::string(config)});
    winner.time_us = number<double>();
    if (rest_.starts_with('\t')) {
        rest_.remove_prefix(1);
    } else {
        winner.default_time_us = number<double>();
    }
    winner.checked_against = text();
    winner.exact_only = next() != "false";
    winner.date_us = number<std::int64_t>();
    winner.checks = number<int>();
    winner.judge = next();
    winner.constraints = text();
    winner.range = next();
    winner.entries = next();
}

TrialSummary FactRecord::trial() {
    TrialSummary trial{.config = std::string(next())};
    trial.status = parse_status(text());
    trial.inferred = next() == "true";
    trial.checks = number<int>();
    trial.judge = next();
    return trial;
}

}  // namespace ktune::service
