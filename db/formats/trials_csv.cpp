#include "db/formats/trials_csv.hpp"

#include <algorithm>

#include "db/formats/csv.hpp"
#include "db/formats/fields.hpp"

namespace ktune {

std::string trials_csv_text(const Results& results) {
    std::vector<Value> headings{"kernel", "device", "driver", "problem"};
    const std::vector<Value> outcome{"status", "time_us", "repeats", "date", "evidence"};
    std::vector<std::string> params;
    for (const auto& kernel : results.kernels) {
        for (const auto& param : kernel.params) {
            if (std::ranges::count(params, param.name) != 0) continue;
            params.push_back(param.name);
            const bool taken = std::ranges::count(headings, Value(param.name)) != 0 ||
                               std::ranges::count(outcome, Value(param.name)) != 0;
            headings.emplace_back(taken ? "config." + param.name : param.name);
        }
    }
    headings.insert(headings.end(), outcome.begin(), outcome.end());

    auto text = csv_row(headings);
    for (const auto& set : results.sets) {
        for (const auto& trial : set.trials) {
            std::vector<Value> row{set.kernel, set.device.name, set.device.driver,
                                   to_text(set.problem)};
            for (const auto& name : params) {
                row.push_back(trial.config.contains(name) ? trial.config.at(name) : "");
            }
            row.insert(row.end(),
                       {to_text(trial.status),
                        trial.status == Status::ok ? Value(trial.time_us) : "", trial.repeats,
                        trial.date_us == 0 ? "" : timestamp_text(trial.date_us), trial.evidence});
            text += csv_row(row);
        }
    }
    return text;
}

}  // namespace ktune
