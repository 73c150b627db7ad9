#include <nlohmann/json.hpp>

#include "tuner/plan/json.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

void to_json(Json& json, const SpecFiles& files) {
    json = {{"main", files.main}, {"texts", files.texts}, {"data", files.data}};
}

void from_json(const Json& json, SpecFiles& files) {
    json.at("main").get_to(files.main);
    json.at("texts").get_to(files.texts);
    json.at("data").get_to(files.data);
}

Json register_params(const SpecFiles& files) {
    Json params{{"main", files.main}, {"files", files.texts}, {"data", Json::object()}};
    for (const auto& path : files.absent) params["files"][path] = nullptr;
    for (const auto& [path, file] : files.data) params["data"][path] = file.hash;
    return params;
}

}  // namespace ktune
