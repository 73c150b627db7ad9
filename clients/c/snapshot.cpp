#include "clients/c/snapshot.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "clients/c/question.hpp"
#include "tuner/base/lines.hpp"
#include "tuner/plan/device_match.hpp"

namespace ktune {
namespace {

/// What follows the first `part` in `text`, or null. memmem is several times faster than `find`.
const char* after(std::string_view text, std::string_view part) {
    const void* found = memmem(text.data(), text.size(), part.data(), part.size());
    return found == nullptr ? nullptr : static_cast<const char*>(found) + part.size();
}

bool has_element(const Json& line, const char* list, const Json& element) {
    const auto found = line.find(list);
    return found != line.end() && std::find(found->begin(), found->end(), element) != found->end();
}

/// With sizes that were given as text turned into numbers, and nothing else changed.
Json with_numbers(Json problem) {
    for (const auto& entry : problem.items()) {
        auto& value = entry.value();
        if (entry.key() == "data" || !value.is_string()) continue;
        if (const auto size = whole_number(word_json(bare_text(value)))) value = *size;
    }
    return problem;
}

bool same_kernel(const Json& line, const Json& params) {
    if (params.contains("spec")) return has_element(line, "specs", params["spec"]);
    return line.at("kernel") == params.at("kernel") && line.value("latest", true);
}

/// Whether two values differ only in letter case, or are one number written in two ways.
bool spelled_alike(const Json& a, const Json& b) {
    const auto number = [](const Json& value) {
        return value.is_boolean() ? (value.get<bool>() ? 1.0 : 0.0) : value.get<double>();
    };
    if (a.is_structured() || a.is_null()) return false;
    if (!a.is_string() && !b.is_string()) return number(a) == number(b);
    return strcasecmp(bare_text(a).c_str(), bare_text(b).c_str()) == 0;
}

bool same_problem(const Json& line, const Json& asked) {
    std::size_t matched = 0;
    for (const auto& entry : line.at("problem").items()) {
        const auto given = asked.find(entry.key());
        if (given == asked.end()) {
            if (!has_element(line, "optional", entry.key())) return false;
        } else if (*given == entry.value() || bare_text(*given) == bare_text(entry.value()) ||
                   (has_element(line, "any_spelling", entry.key()) &&
                    spelled_alike(*given, entry.value()))) {
            ++matched;
        } else {
            return false;
        }
    }
    return matched == asked.size();
}

DeviceIdentity identity_of(const Json& device) {
    return {device.value("platform", ""), device.value("vendor", ""), device.value("name", ""),
            device.value("compute_units", 0), device.value("driver", "")};
}

/// Whether the line is a Study's or another tuner's.
bool has_no_spec(const Json& line) {
    return line.at("device").value("platform", "").empty() ||
           line.at("answer").value("checked_against", "") == "client";
}

}  // namespace

Snapshot::Snapshot(std::shared_ptr<const SnapshotText> text)
    : text_(std::move(text)), rule_(text_->facts()) {}

void Snapshot::index(std::string_view line) {
    lines_.push_back(line);
    const char* at = after(line, R"("problem":{)");
    if (at == nullptr) return unindexed_.push_back(line);
    for (bool quoted = false; at < line.end() && (quoted || *at != '}'); ++at) {
        if (*at == '\\') {
            ++at;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at == ':' && !quoted) {
            std::int64_t size = 0;
            const char* digits = at + 1 + (at[1] == '"');
            if (digits < line.end()) std::from_chars(digits, line.end(), size);
            if (size > 0) sizes_.push_back({size, lines_.size() - 1});
        }
    }
}

std::vector<std::string_view> Snapshot::candidates(const Json& problem) const {
    std::int64_t largest = 0;
    for (const auto& value : problem) largest = std::max(largest, whole_number(value).value_or(0));
    if (largest == 0) return lines_;
    auto found = unindexed_;
    auto last = lines_.size();
    for (const auto& size : sizes_) {
        if (size.value == largest && std::exchange(last, size.line) != size.line) {
            found.push_back(lines_[size.line]);
        }
    }
    return found;
}

std::optional<DeviceIdentity> Snapshot::device_meant(const std::vector<Json>& lines,
                                                     const Json& asked) const {
    std::optional<Language> language;
    if (!lines.empty() && !has_no_spec(lines[0]))
        language = language_of(identity_of(lines[0].at("device")));
    std::vector<DeviceIdentity> present;
    std::vector<std::string> boards;
    for (const auto& row : text_->devices()) {
        const auto& here = present.emplace_back(identity_of(row));
        const bool is_default = language == Language::cuda ? language_of(here) == language
                                                           : row.value("default", false);
        if (asked.is_null() ? is_default : row.at("index") == asked) return here;
        boards.push_back(row.value("board", ""));
    }
    if (asked.is_object()) return with_present_driver(identity_of(asked), present);
    if (!asked.is_string()) return std::nullopt;
    std::vector<DeviceIdentity> stored;
    stored.reserve(lines.size());
    for (const auto& line : lines) stored.push_back(identity_of(line.at("device")));
    const auto match = match_device(asked, present, stored, std::ranges::any_of(lines, has_no_spec),
                                    boards, language);
    if (match.absent != nullptr) return *match.absent;
    const auto row = static_cast<std::size_t>(match.row.value_or(-1));
    return row < present.size() ? std::optional(present[row]) : std::nullopt;
}

const Json* Snapshot::on_device(const std::vector<Json>& lines, const Json& asked) const {
    const auto device = device_meant(lines, asked);
    for (const auto& line : lines) {
        if (identity_of(line.at("device")) == device) return &line;
    }
    return nullptr;
}

ktune_answer Snapshot::miss(const std::string& why) const {
    return no_answer("unavailable", text_->origin() + ": " + why);
}

ktune_answer Snapshot::find(const Json& params) try {
    if (!text_->fault().empty()) return miss(text_->fault());
    const auto device = params.value("device", Json());
    // A line is far quicker to find than a large kernel's facts are to read. Only the facts know
    // all the devices that a part of a name may mean.
    if (!device.is_string()) {
        const auto lines = matches(params);
        if (const auto* line = on_device(lines, device)) return read_answer(line->at("answer"));
    }
    const auto ruled = rule_.get(params);
    if (!ruled) return find_without_facts(matches(params), device);
    if (ruled->at("source") != "default") return read_answer(*ruled);
    auto none = miss("nothing that it holds serves this Problem on this device");
    none.warning = ruled->value("warning", "");
    return none;
} catch (const Error& error) {
    return miss(error.what());
} catch (const Json::exception& error) {
    return miss(error.what());
}

std::vector<Json> Snapshot::matches(const Json& params) {
    if (lines_.empty()) {
        for (auto rest = text_->answers(); !rest.empty();) index(take_line(rest));
    }
    const auto problem = with_numbers(params.value("problem", Json::object()));
    const auto quoted_name = params.at(params.contains("spec") ? "spec" : "kernel").dump();
    std::vector<Json> found;
    for (const auto text : candidates(problem)) {
        if (after(text, quoted_name) == nullptr) continue;
        auto line = Json::parse(text, nullptr, false);
        if (line.is_object() && same_kernel(line, params) && same_problem(line, problem)) {
            found.push_back(std::move(line));
        }
    }
    return found;
}

ktune_answer Snapshot::find_without_facts(const std::vector<Json>& lines,
                                          const Json& device) const {
    const auto* line = on_device(lines, device);
    if (line == nullptr && device.is_null() && std::ranges::count_if(lines, has_no_spec) == 1) {
        line = &*std::ranges::find_if(lines, has_no_spec);
    }
    return line == nullptr ? miss("no exact match") : read_answer(line->at("answer"));
}

Names Snapshot::kernels(const std::string& prefix) const {
    Names names;
    for (auto& name : rule_.kernels()) {
        if (name.starts_with(prefix)) names.insert(std::move(name));
    }
    for (auto rest = rule_.facts() == nullptr ? text_->answers() : ""; !rest.empty();) {
        const auto text = take_line(rest);
        if (after(text, prefix) == nullptr) continue;
        const auto line = Json::parse(text, nullptr, false);
        if (!line.contains("kernel")) continue;
        if (auto name = bare_text(line["kernel"]); name.starts_with(prefix)) {
            names.insert(std::move(name));
        }
    }
    return names;
}

}  // namespace ktune
