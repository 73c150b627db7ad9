#include "tuner/sizes/size_model.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"

namespace ktune {
namespace {

constexpr int size_model_version = 1;

}  // namespace

std::string SizeModel::text() const {
    Json json{{"version", size_model_version}, {"powers", law.powers},
              {"centre", law.centre},          {"switch_factors", law.switch_factors},
              {"problems", problems},          {"problem_factors", problem_factors},
              {"candidates", Json::array()},   {"roundings", Json::array()}};
    for (const auto& [size, param, power] : law.roundings)
        json["roundings"].push_back({size, param, power});
    for (const auto& candidate : candidates) {
        json["candidates"].push_back({{"config", candidate.config},
                                      {"weights", candidate.weights},
                                      {"times_us", candidate.times_us},
                                      {"reserve", candidate.is_reserve}});
    }
    return json.dump();
}

std::optional<SizeModel> SizeModel::read(const std::string& text) {
    SizeModel model;
    try {
        const auto json = Json::parse(text);
        if (json.at("version") != size_model_version) return std::nullopt;
        json.at("powers").get_to(model.law.powers);
        json.at("centre").get_to(model.law.centre);
        json.at("switch_factors").get_to(model.law.switch_factors);
        for (const auto& entry : json.value("roundings", Json::array())) {
            auto& rounding = model.law.roundings.emplace_back();
            entry.at(0).get_to(rounding.size);
            entry.at(1).get_to(rounding.param);
            entry.at(2).get_to(rounding.power);
        }
        json.at("problems").get_to(model.problems);
        json.at("problem_factors").get_to(model.problem_factors);
        for (const auto& entry : json.at("candidates")) {
            auto& candidate = model.candidates.emplace_back();
            entry.at("config").get_to(candidate.config);
            entry.at("weights").get_to(candidate.weights);
            entry.at("times_us").get_to(candidate.times_us);
            candidate.is_reserve = entry.value("reserve", false);
        }
    } catch (const Json::exception&) {
        return std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
    const auto is_sound = [&](const Candidate& candidate) {
        return !candidate.times_us.empty() &&
               candidate.times_us.rbegin()->first < model.problems.size();
    };
    if (model.problems.size() != model.problem_factors.size() ||
        !std::ranges::all_of(model.candidates, is_sound)) {
        return std::nullopt;
    }
    return model;
}

}  // namespace ktune
