#include "clients/c/snapshot.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "clients/c/question.hpp"
#include "tuner/base/descriptor.hpp"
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
        if (const auto size = whole_number(word_json(plain_text(value)))) value = *size;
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
    return strcasecmp(plain_text(a).c_str(), plain_text(b).c_str()) == 0;
}

bool same_problem(const Json& line, const Json& asked) {
    std::size_t matched = 0;
    for (const auto& entry : line.at("problem").items()) {
        const auto given = asked.find(entry.key());
        if (given == asked.end()) {
            if (!has_element(line, "optional", entry.key())) return false;
        } else if (*given == entry.value() || plain_text(*given) == plain_text(entry.value()) ||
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

Snapshot::Snapshot(std::filesystem::path path) : path_(std::move(path)) {
    try {
        read();
    } catch (const std::system_error& error) {
        fault_ = error.code().message();
        return;
    }
    std::string_view rest = text_;
    const auto next_line = [&] {
        const auto line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        return line;
    };
    auto header = Json::parse(next_line(), nullptr, false);
    if (!header.contains("snapshot")) {
        fault_ = "not a ktune snapshot";
    } else if (header["snapshot"] != snapshot_version) {
        fault_ = "written by a newer ktune; upgrade libktune";
    } else {
        devices_ = std::move(header["devices"]);
        for (auto& row : header["cuda_devices"]) {
            if (devices_.is_array()) devices_.push_back(std::move(row));
        }
        while (!rest.empty()) index(next_line());
    }
}

// The file is copied, not mapped: one that is overwritten in place must neither change the Answers
// nor raise SIGBUS.
void Snapshot::read() {
    const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
        throw std::system_error(errno, std::generic_category());
    }
    text_.resize(status.st_size);
    for (std::size_t done = 0; done < text_.size();) {
        const auto got = ::read(file.get(), &text_[done], text_.size() - done);
        if (got > 0) done += got;
        if (got == 0) text_.resize(done);
        if (got < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    }
}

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
    for (const auto& row : devices_) {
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
    if (!asked.is_null() || std::ranges::count_if(lines, has_no_spec) != 1) return nullptr;
    return &*std::ranges::find_if(lines, has_no_spec);
}

ktune_answer Snapshot::find(const Json& params) const {
    const auto miss = [&](const std::string& why) {
        return no_answer("unavailable", path_.string() + ": " + why);
    };
    if (!fault_.empty()) return miss(fault_);
    try {
        const auto problem = with_numbers(params.value("problem", Json::object()));
        const auto quoted_name = params.at(params.contains("spec") ? "spec" : "kernel").dump();
        std::vector<Json> matches;
        for (const auto text : candidates(problem)) {
            if (after(text, quoted_name) == nullptr) continue;
            auto line = Json::parse(text, nullptr, false);
            if (line.is_object() && same_kernel(line, params) && same_problem(line, problem)) {
                matches.push_back(std::move(line));
            }
        }
        const auto* line = on_device(matches, params.value("device", Json()));
        return line == nullptr ? miss("no exact match") : read_answer(line->at("answer"));
    } catch (const InputError& error) {
        return miss(error.what());
    } catch (const Json::exception& error) {
        return miss(error.what());
    }
}

Names Snapshot::kernels(const std::string& prefix) const {
    Names names;
    for (const auto text : lines_) {
        if (after(text, prefix) == nullptr) continue;
        const auto line = Json::parse(text, nullptr, false);
        if (!line.contains("kernel")) continue;
        if (auto name = plain_text(line["kernel"]); name.starts_with(prefix)) {
            names.insert(std::move(name));
        }
    }
    return names;
}

}  // namespace ktune
