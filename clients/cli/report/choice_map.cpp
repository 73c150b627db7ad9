#include "clients/cli/report/choice_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>
#include <vector>

namespace ktune::cli {
namespace {

constexpr std::size_t least_mapped_problems = 3;

/// The cells along each axis, for a map of one, two and three sizes.
const std::array<std::vector<int>, 3> map_cells{{{64}, {24, 16}, {24, 16, 4}}};

/// Sizes from the least tuned one to the largest, evenly apart as logarithms. They are as round as
/// the tuned ones all are, since the constraints may demand that.
std::set<std::int64_t> axis_values(const std::set<std::int64_t>& tuned, int count) {
    std::int64_t step = 0;
    for (const auto size : tuned) step = std::gcd(step, size);
    const auto least = static_cast<double>(*tuned.upper_bound(0));
    const auto most = static_cast<double>(*tuned.rbegin());
    std::set<std::int64_t> values;
    for (int i = 0; i < count; ++i) {
        const double size = least * std::pow(most / least, i / (count - 1.0));
        values.insert(std::llround(size / static_cast<double>(step)) * step);
    }
    return values;
}

Json map_axes(const std::vector<const Json*>& group) {
    std::vector<std::pair<std::string, std::set<std::int64_t>>> varied;
    for (const std::string name : group.front()->at("sizes")) {
        std::set<std::int64_t> tuned;
        for (const auto* answer : group)
            tuned.insert(answer->at("problem").value(name, std::int64_t{0}));
        if (tuned.size() > 1 && *tuned.begin() >= 0 && varied.size() < map_cells.size())
            varied.emplace_back(name, std::move(tuned));
    }
    auto axes = Json::array();
    for (const auto& [name, tuned] : varied) {
        const int count = map_cells.at(varied.size() - 1).at(axes.size());
        axes.push_back({{"name", name}, {"values", axis_values(tuned, count)}});
    }
    return axes;
}

void add_cells(Json& map, Json problem, std::size_t axis, const AskAnswer& ask) {
    if (axis < map.at("axes").size()) {
        const Json along = map.at("axes").at(axis);
        for (const auto& value : along.at("values")) {
            problem[along.at("name").get<std::string>()] = value;
            add_cells(map, problem, axis + 1, ask);
        }
        return;
    }
    const Json answer = ask(problem, map.at("device"));
    if (answer.is_null()) return map["cells"].push_back(nullptr);
    // A tuned size that happens to lie on the grid belongs to its Config's region.
    const bool is_default = answer.at("source") == "default";
    const Json entry{{"config", answer.at("config")}, {"is_default", is_default}};
    auto& served = map["served"];
    const auto place = std::find(served.begin(), served.end(), entry) - served.begin();
    if (place == std::ssize(served)) served.push_back(entry);
    map["cells"].push_back(place);
}

}  // namespace

Json choice_maps(const Json& answers, const AskAnswer& ask) {
    std::map<std::string, std::vector<const Json*>> groups;
    for (const auto& answer : answers) {
        auto choices = answer.at("problem");
        for (const std::string name : answer.at("sizes")) choices.erase(name);
        groups[answer.at("device").dump() + choices.dump()].push_back(&answer);
    }
    auto maps = Json::array();
    for (const auto& [key, group] : groups) {
        if (group.size() < least_mapped_problems) continue;
        const auto& middle = *group[group.size() / 2];
        Json map{{"kernel", middle.at("kernel")},   {"device", middle.at("device")},
                 {"problem", middle.at("problem")}, {"sizes", middle.at("sizes")},
                 {"axes", map_axes(group)},         {"served", Json::array()},
                 {"cells", Json::array()}};
        if (map.at("axes").empty()) continue;
        add_cells(map, middle.at("problem"), 0, ask);
        maps.push_back(std::move(map));
    }
    return maps;
}

}  // namespace ktune::cli
