#include "service/snapshot.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "service/answer.hpp"
#include "service/protocol/messages.hpp"

namespace ktune::service {
namespace {

/// The names that a look-up may leave out and still mean this Problem.
std::vector<std::string> optional_names(const KnownKernel& kernel, const Problem& problem) {
    std::vector<std::string> names;
    if (!kernel.has_spec()) return names;
    for (const auto& entry : problem) {
        auto without = problem;
        without.erase(entry.first);
        try {
            if (kernel.canonical(without) == problem) names.push_back(entry.first);
        } catch (const InputError&) {
            continue;  // Its default does not go with the rest.
        }
    }
    return names;
}

bool version_allows(const KnownKernel& kernel, const Problem& problem, const Device* limits,
                    const Config& config) {
    try {
        return !objection(kernel.domain(problem, limits), config);
    } catch (const InputError&) {
        return false;
    }
}

/// Nothing where no version's constraints allow the Config.
std::string snapshot_line(const Standing& standing, const std::vector<KernelPointer>& versions,
                          const Catalog& catalog, const DeviceList& devices) {
    const auto answer = answer_of(standing);
    const auto problem = stored_values(standing.problem);
    const auto config = stored_values(answer.config);
    const auto latest = catalog.find_name(standing.kernel);
    Json line{{"latest", false}, {"specs", Json::array()}};
    for (const auto& version : versions) {
        if (!version_allows(*version, problem, devices.limits(standing.device), config)) continue;
        line["specs"].push_back(version->record().spec);
        if (version == latest) line["latest"] = true;
        if (version == latest || !line.contains("optional")) {
            line["optional"] = optional_names(*version, problem);
        }
    }
    if (line["specs"].empty()) return {};
    line["kernel"] = standing.kernel;
    line["device"] = standing.device;
    line["problem"] = problem;
    line["answer"] = answer.json();
    return to_line(line);
}

}  // namespace

void write_snapshot(const std::filesystem::path& path, Sqlite& database, const Catalog& catalog,
                    const DeviceList& devices) {
    std::map<std::string, std::vector<KernelPointer>> versions;
    for (const auto& [id, kernel] : catalog.versions()) {
        versions[kernel->record().hash + kernel->name()].push_back(kernel);
    }
    const auto partial = path.string() + ".partial";
    std::ofstream file(partial, std::ios::binary);
    file << to_line({{"snapshot", snapshot_version}, {"devices", devices.rows()}});
    each_standing(database, {}, [&](Standing&& standing) {
        if (!standing.winner && !standing.pin) return;
        file << snapshot_line(standing, versions[standing.hash + standing.kernel], catalog,
                              devices);
    });
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), partial);
    std::filesystem::rename(partial, path);
}

}  // namespace ktune::service
