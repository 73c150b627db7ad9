#include "service/home/settings.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/base/text.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t largest_settings_bytes = 1 << 20;

/// Reads keys one by one, and then knows which of the file's were not asked for.
class SettingsReader {
public:
    explicit SettingsReader(std::filesystem::path path) : path_(std::move(path)) {
        try {
            table_ = toml::parse(plain_text(read_regular_file(path_, largest_settings_bytes)));
        } catch (const toml::parse_error& error) {
            refuse(error.source(), std::string(error.description()));
        }
    }

    template <class Number>
    void number(const std::string& key, Number& value, double least, double most) {
        const auto* node = find(key);
        if (node == nullptr) return;
        const auto given = node->is_number() ? node->value<Number>() : std::nullopt;
        if (!given || !(*given >= least && *given <= most)) {
            refuse(node->source(), fmt::format("{} must be a {}number from {} to {}", key,
                                               std::integral<Number> ? "whole " : "", least, most));
        }
        value = *given;
    }

    template <class Exact>
    void exact(const std::string& key, Exact& value, const char* expected) {
        const auto* node = find(key);
        if (node == nullptr) return;
        if (!node->is<Exact>()) refuse(node->source(), fmt::format("{} must be {}", key, expected));
        value = *node->value<Exact>();
    }

    /// Relative paths start from the file's folder.
    void paths(const std::string& key, std::vector<std::filesystem::path>& value) {
        const auto* node = find(key);
        if (node == nullptr) return;
        const auto* list = node->as_array();
        if (list == nullptr || !(list->empty() || list->is_homogeneous<std::string>())) {
            refuse(node->source(), key + " must be a list of paths in quotes");
        }
        for (const auto& path : *list) value.push_back(path_.parent_path() / path.value_or(""));
    }

    void refuse_unknown_keys() const {
        for (const auto& [key, node] : table_) {
            if (std::ranges::find(known_, key.str()) != known_.end()) continue;
            refuse(key.source(),
                   fmt::format("unknown key \"{}\"{}", key.str(), suggest(key.str(), known_)));
        }
    }

private:
    const toml::node* find(const std::string& key) {
        known_.push_back(key);
        return table_.get(key);
    }

    [[noreturn]] void refuse(const toml::source_region& place, const std::string& cause) const {
        throw InputError(fmt::format("{}:{}: {}", path_.string(), place.begin.line, cause));
    }

    std::filesystem::path path_;
    toml::table table_;
    std::vector<std::string> known_;
};

}  // namespace

Settings read_settings(const std::filesystem::path& path) {
    Settings settings;
    if (!exists(path)) return settings;
    constexpr double a_year_s = 365 * 86400;
    constexpr double most_mb = 1e9;
    SettingsReader reader(path);
    reader.exact("tune_on_miss", settings.tune_on_miss, "true or false");
    reader.number("background_trials", settings.background_trials, 1, 1e6);
    reader.number("background_duty", settings.background_duty, 0.01, 1);
    reader.number("background_memory", settings.background_memory, 0, 1);
    reader.number("max_miss_mb", settings.max_miss_mb, 0, most_mb);
    reader.number("idle_load", settings.idle_load, 0, 1);
    reader.number("quiet_s", settings.quiet_s, 0, a_year_s);
    reader.number("builders", settings.builders, 0, 256);
    reader.number("build_timeout_s", settings.build_timeout_s, 0.001, a_year_s);
    reader.number("worker_idle_s", settings.worker_idle_s, 0, a_year_s);
    reader.number("rescan_s", settings.rescan_s, 1, a_year_s);
    reader.number("max_cache_mb", settings.max_cache_mb, 1, most_mb);
    reader.number("max_log_mb", settings.max_log_mb, 0.001, most_mb);
    reader.number("max_database_mb", settings.max_database_mb, 0, most_mb);
    reader.number("max_upload_mb", settings.max_upload_mb, 0, most_mb);
    reader.number("max_connections", settings.max_connections, 4, 1e6);
    reader.number("max_queued_jobs", settings.max_queued_jobs, 1, 1e6);
    reader.number("max_background_jobs", settings.max_background_jobs, 1, 1000);
    reader.number("max_studies", settings.max_studies, 1, 1e6);
    reader.exact("python", settings.python, "a program's name or path in quotes");
    if (settings.python.find('/') != std::string::npos)
        settings.python = path.parent_path() / settings.python;
    reader.exact("trusted_group", settings.trusted_group, "a group's name in quotes");
    reader.paths("imports", settings.imports);
    reader.refuse_unknown_keys();
    return settings;
}

}  // namespace ktune::service
