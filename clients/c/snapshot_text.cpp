#include "clients/c/snapshot_text.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <system_error>

#include "clients/c/rule/rule.hpp"
#include "service/protocol/location.hpp"
#include "tuner/base/descriptor.hpp"
#include "tuner/base/lines.hpp"

namespace ktune {
namespace {

constexpr const char* cut_short = "the bundle is cut short; copy or export it again";

// The file is copied, not mapped: one that is overwritten in place must neither change the Answers
// nor raise SIGBUS.
std::string start_of_file(const std::filesystem::path& path,
                          std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
        throw std::system_error(errno, std::generic_category());
    }
    std::string text(std::min<std::size_t>(status.st_size, most_bytes), '\0');
    for (std::size_t done = 0; done < text.size();) {
        const auto got = read(file.get(), &text[done], text.size() - done);
        if (got > 0) done += got;
        if (got == 0) text.resize(done);
        if (got < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    }
    return text;
}

/// Without a byte-order mark and blank lines at either end. An embedded file often ends in a zero.
std::string_view without_margins(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    constexpr std::string_view margin("\r\n\0", 3);
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(margin)));
    return text.substr(0, text.find_last_not_of(margin) + 1);
}

/// What is wrong with a bundle of this version, or null.
const char* bundle_fault(std::string_view text) {
    const auto last = text.rfind('\n') + 1;
    const auto seal = text.substr(last);
    if (!seal.starts_with("end\t\"") || std::ranges::count(seal, '"') < 2) return cut_short;
    if (is_sealed_by(text.substr(0, last), seal)) return nullptr;
    return "the bundle is damaged or was edited; copy or export it again";
}

}  // namespace

SnapshotText::SnapshotText(const std::filesystem::path& path) : origin_(path.string()) {
    try {
        content_ = start_of_file(path);
    } catch (const std::system_error& error) {
        fault_ = error.code().message();
        return;
    }
    if (const auto head = take_apart(); head.contains("facts")) read_facts(path, head["facts"]);
}

SnapshotText::SnapshotText(std::string origin, std::string content)
    : origin_(std::move(origin)), content_(std::move(content)) {
    take_apart();
}

Json SnapshotText::take_apart() {
    const auto whole = without_margins(content_);
    auto rest = whole;
    auto head = Json::parse(take_line(rest), nullptr, false);
    is_bundle_ = head.contains("bundle") || whole.starts_with(R"({"bundle")");
    if (head.contains("snapshot") && (head["snapshot"] != snapshot_version ||
                                      head.value("bundle", Json(facts_version)) != facts_version)) {
        fault_ = "written by a newer ktune; upgrade libktune";
    } else if (const char* fault = is_bundle_ ? bundle_fault(whole) : nullptr) {
        fault_ = fault;
    } else if (!head.contains("snapshot")) {
        fault_ = "not a ktune snapshot";
    }
    if (!fault_.empty()) return {};

    for (const char* list : {"devices", "cuda_devices"}) {
        for (auto& row : head[list]) devices_.push_back(std::move(row));
    }
    answers_ = rest;
    if (is_bundle_) {
        const auto start = std::min(whole.find("\nfacts"), whole.size());
        facts_ = whole.substr(start);
        answers_.remove_suffix(std::min(answers_.size(), facts_.size()));
    }
    return head;
}

void SnapshotText::read_facts(const std::filesystem::path& path, const Json& mark) try {
    if (mark.at("version") != facts_version) return;
    const std::size_t size_bytes = mark.at("bytes");
    facts_content_ = start_of_file(facts_beside(path), size_bytes);
    if (has_hash(facts_content_, mark.at("hash").get<std::string>())) facts_ = facts_content_;
} catch (const std::exception&) {
    // A snapshot that was copied alone serves its exact matches.
}

}  // namespace ktune
