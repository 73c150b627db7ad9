// `ktune exec`: launches with the local size of the Answer.

#include <set>

#include "clients/c/include/ktune.h"
#include "clients/layer/kernels.hpp"

namespace ktune::layer {
namespace {

/// Most kernels have no Answer, and one list of names spares each of them its look-up.
struct Lookups {
    Lookups() {
        const auto add = [](const char* name, void* names) {
            static_cast<std::set<std::string>*>(names)->insert(name);
        };
        ktune_each_kernel(client, "", add, &names);
    }

    ktune_client* client = ktune_open();
    std::set<std::string> names;
};

nlohmann::json answer_for(const Site& site) {
    auto& lookups = lasting<Lookups>();
    if (!lookups.names.contains(site.spec)) return nlohmann::json::object();
    const nlohmann::json params{
        {"kernel", site.spec}, {"device", identity_of(site.device)}, {"queue", false}};
    const std::unique_ptr<ktune_query, void (*)(ktune_query*)> query(
        ktune_prepare_json(lookups.client, params.dump().c_str(), nullptr), ktune_query_free);
    return nlohmann::json::parse(ktune_json(ktune_get(query.get())));
}

/// Sets `site.tuned`, or says why not.
std::string take_local_size(Site& site, const nlohmann::json& answer) {
    if (!site.source->lack.empty()) return site.source->lack;
    const auto source = answer.value("source", "default");
    if (source == "default" || source == "nearest") return "it is not tuned at this size";
    if (answer.contains("warning")) return answer["warning"];
    const auto& config = answer.at("config");
    const auto dimensions = capture::sides_of(site.global).size();
    capture::Extent local{};
    for (std::size_t at = 0; at < dimensions; ++at) {
        const auto side = config.value(capture::local_params.at(at), nlohmann::json());
        // A local size that won beside other macros says nothing of the program as it is built.
        if (!side.is_number_unsigned() || config.size() != dimensions) {
            return "its Config is not a local size alone";
        }
        local.at(at) = side;
    }
    if (capture::sides_of(local).size() != dimensions) local = {};
    if (local == site.local) return "its own local size is the fastest";
    site.tuned = local;
    return "";
}

void choose_local_size(Site& site) {
    const auto answer = answer_for(site);
    const auto reason = take_local_size(site, answer);
    if (site.row == nullptr || !site.row->claim()) return;
    site.row->reason.set(reason);
    site.row->tuned_local = site.tuned.value_or(capture::Extent{});
    const double time_us = answer.value("time_us", 0.0);
    site.row->saved_us = answer.value("default_time_us", time_us) - time_us;
    site.row->state = capture::TallyRow::State::done;
}

cl_int enqueue_tuned(const Launch& launch) {
    const auto site = find_site(launch, choose_local_size);
    if (!site) return launch.enqueue();
    bool is_changed = false;
    if (site->tuned) {
        auto changed = launch;
        changed.local = site->tuned->front() == 0 ? nullptr : site->tuned->data();
        is_changed = changed.enqueue() == CL_SUCCESS;
    }
    const auto status = is_changed ? CL_SUCCESS : launch.enqueue();
    if (status == CL_SUCCESS) count_launch(*site);
    if (is_changed && site->row != nullptr) ++site->row->changed;
    return status;
}

}  // namespace

void hook_applying(Dispatch& hooks) {
    hooks.clEnqueueNDRangeKernel = [](auto... words) { return enqueue_tuned(Launch{words...}); };
}

}  // namespace ktune::layer
