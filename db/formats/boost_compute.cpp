#include <limits>

#include "db/formats/fields.hpp"
#include "db/formats/served.hpp"
#include "tuner/base/json/text.hpp"

namespace ktune {
namespace {

/// Boost.Compute's own version, which has not changed since it joined Boost. It ignores a file
/// with any other.
constexpr auto boost_compute_version = "0.5.0";

/// `reduce` has the two params of Boost.Compute's own sum. That sum reads past its local array on
/// NVIDIA with fewer than 64 work-items, so it never gets fewer.
Json reduce_parameters(const Config& config) {
    constexpr std::int64_t least_tpb = 64;
    return {{"tpb", std::to_string(std::max(config.at("tpb").integer(), least_tpb))},
            {"vpt", config.at("vpt").text()}};
}

Json study_parameters(const ServedAnswer& answer) {
    auto parameters = Json::object();
    for (const auto& [name, value] : answer.config) {
        if (!value.is_integer() || value.integer() < 0 ||
            value.integer() > std::numeric_limits<std::uint32_t>::max()) {
            throw InputError(
                fmt::format("{}: {}={} is not a 32-bit unsigned number, which is all "
                            "that Boost.Compute reads",
                            answer.kernel, name, value.text()));
        }
        parameters[name] = value.text();
    }
    return parameters;
}

}  // namespace

std::string boost_compute_text(
    const std::vector<ServedAnswer>& answers,
    const std::function<std::string(const std::string& device)>& padded) {
    auto cache = Json::object();
    // A key holds no size. A Study measured Boost.Compute's own code, so it goes before any sum,
    // and the largest sum goes before the others.
    std::map<std::string, double> weights;
    std::set<std::pair<std::string, std::int64_t>> devices;
    for (const auto& answer : answers) {
        const bool is_study = answer.kernel.starts_with("__boost_");
        if (!is_study && (answer.kernel != "reduce" || answer.problem.at("op") != "sum")) continue;
        devices.emplace(answer.device, answer.compute_units);
        const auto key =
            is_study ? answer.kernel : "__boost_reduce_on_gpu_" + answer.problem.at("dtype").text();
        const double weight =
            is_study ? std::numeric_limits<double>::infinity() : answer.problem.at("n").number();
        if (weight <= weights[key]) continue;
        weights[key] = weight;
        cache[key] = is_study ? study_parameters(answer) : reduce_parameters(answer.config);
    }
    if (devices.empty()) {
        throw InputError(
            "nothing that Boost.Compute reads is tuned: run a Study through "
            "ktune_boost_compute.hpp, or `ktune tune reduce`");
    }
    if (devices.size() > 1) {
        throw InputError("Boost.Compute's cache is for one device; choose one with --device");
    }
    cache["header"] = {{"device", padded(devices.begin()->first)},
                       {"version", boost_compute_version}};
    return to_json_text(cache, 4) + '\n';
}

}  // namespace ktune
