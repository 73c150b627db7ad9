#include "service/facts/facts.hpp"

#include <fmt/core.h>

#include <deque>
#include <tuple>
#include <unordered_map>

#include "service/answers/carry.hpp"
#include "service/facts/records.hpp"
#include "tuner/base/lines.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::service {
namespace {

/// Gathers each Problem's records, in the order in which the Problems first come.
class GatheredResults {
public:
    void read(FactRecord record) {
        if (record.type() == "key") {
            auto key = record.key();
            place_ = &places_[{key.hash, key.device}];
            place_->key = std::move(key);
        } else if (record.type() == "problem") {
            record.read_problem(row_of(record.next()).stored);
        } else if (record.type() == "trial") {
            auto& row = row_of(record.next());
            row.trials.push_back(record.trial());
        } else if (record.type() == "model") {
            models_.push_back(record.model(place_->key));
        }
    }

    [[nodiscard]] std::shared_ptr<Answers> answers(const Catalog& catalog,
                                                   const DeviceList& devices) && {
        auto answers = std::make_shared<Answers>();
        for (; !rows_.empty(); rows_.pop_front()) {
            auto& row = rows_.front();
            put_results(*answers, catalog, devices, std::move(row.stored), row.trials);
        }
        for (const auto& model : models_) answers->put(model);
        return answers;
    }

private:
    struct Row {
        StoredProblem stored;
        std::vector<TrialSummary> trials;
    };
    struct Place {
        StoredProblem key;
        std::unordered_map<std::string_view, Row*> rows;
    };

    Row& row_of(std::string_view problem) {
        auto& row = place_->rows[problem];
        if (row == nullptr) {
            row = &rows_.emplace_back(Row{place_->key});
            row->stored.problem = problem;
        }
        return *row;
    }

    std::deque<Row> rows_;
    std::vector<StoredSizeModel> models_;
    std::map<std::pair<std::string, DeviceIdentity>, Place> places_;
    Place* place_ = nullptr;  ///< A kernel's records begin with a key.
};

}  // namespace

Facts::Facts(std::string_view text) try {
    DeviceList devices;
    std::vector<std::string_view>* results = nullptr;
    while (!text.empty()) {
        const auto line = take_line(text);
        FactRecord record(line);
        if (record.type() == "devices") {
            devices = record.devices();
        } else if (record.type() == "kernel") {
            auto name = record.text();
            by_name_[name].versions.push_back(line);
            names_by_id_[record.text()] = std::move(name);
        } else if (record.type() == "release") {
            const auto name = record.text();
            by_name_[name].versions.push_back(line);
            std::ignore = record.next();
            released_names_[name + '@' + record.text()] = name;
        } else {
            if (record.type() == "key") results = &by_name_[record.text()].results;
            if (results != nullptr) results->push_back(line);
        }
    }
    std::erase_if(by_name_, [](const auto& named) { return named.second.versions.empty(); });
    devices_ = std::make_shared<const DeviceList>(std::move(devices));
} catch (const std::exception& error) {
    throw DamagedFacts(error.what());
}

std::vector<std::string> Facts::names() const {
    std::vector<std::string> names;
    names.reserve(by_name_.size());
    for (const auto& named : by_name_) names.push_back(named.first);
    return names;
}

const Knowledge* Facts::find(const std::string& name) try {
    auto found = by_name_.find(name);
    if (found == by_name_.end() && released_names_.contains(name)) {
        found = by_name_.find(released_names_.at(name));
    }
    if (found == by_name_.end()) return nullptr;
    auto& named = found->second;
    if (named.read) return named.read.get();

    Catalog catalog;
    for (const auto line : named.versions) {
        FactRecord record(line);
        record.type() == "kernel" ? record.add_kernel_to(catalog) : record.add_release_to(catalog);
    }
    GatheredResults results;
    for (const auto line : named.results) results.read(FactRecord(line));
    auto answers = std::move(results).answers(catalog, *devices_);
    named.read =
        std::make_unique<const Knowledge>(std::move(catalog), std::move(answers), devices_);
    return named.read.get();
} catch (const std::exception& error) {
    throw DamagedFacts(error.what());
}

const Knowledge* Facts::find(const RequestFields& params) {
    const auto id = params.text("spec");
    if (!id) return find(params.required_text("kernel"));
    const auto name = names_by_id_.find(*id);
    return name == names_by_id_.end() ? nullptr : find(name->second);
}

const Knowledge& Facts::about(const RequestFields& params) {
    if (const auto* known = find(params)) return *known;
    if (params.find("spec") != nullptr) {
        throw InputError("it does not hold this version of the Spec", "unknown_kernel");
    }
    const auto name = params.required_text("kernel");
    throw InputError(fmt::format("unknown kernel \"{:.100}\"{}", name, suggest(name, names())),
                     "unknown_kernel");
}

}  // namespace ktune::service
