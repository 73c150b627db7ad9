#include "service/answers/snapshot.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "service/answers/answer.hpp"
#include "service/protocol/messages.hpp"
#include "tuner/base/staged_file.hpp"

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
        return kernel.allows(problem, limits, config);
    } catch (const InputError&) {
        return false;
    }
}

/// Makes the lines of StoredProblems.
class LineMaker {
public:
    LineMaker(const Catalog& catalog, const DeviceList& devices)
        : catalog_(catalog), devices_(devices) {
        for (const auto& [id, kernel] : catalog.versions()) {
            versions_[kernel->record().hash + kernel->name()].push_back(kernel);
        }
    }

    /// Empty where there is nothing to serve, or no version's constraints allow the Config.
    std::string line(const StoredProblem& stored) {
        if (!stored.winner && !stored.pin) return {};
        const auto answer = answer_of(stored);
        const auto problem = stored_values(stored.problem);
        const auto config = stored_values(answer.config);
        const auto latest = catalog_.find_name(stored.kernel);
        const auto* limits = devices_.limits(stored.device);
        KernelPointer meant;
        std::vector<std::string> specs;
        for (const auto& version : versions_[stored.hash + stored.kernel]) {
            if (!version_allows(*version, problem, limits, config)) continue;
            specs.push_back(version->record().spec);
            if (!meant || version == latest) meant = version;
        }
        if (!meant) return {};
        auto& device = device_texts_[stored.device];
        if (device.empty()) device = to_json_text(stored.device);
        return fmt::format(R"({{"kernel":{},"latest":{},"specs":{},"device":{},"problem":{},)"
                           R"("optional":{},"answer":{}}})"
                           "\n",
                           json_string(stored.kernel), meant == latest, to_json_text(specs), device,
                           stored.problem, to_json_text(optional_names(*meant, problem)),
                           answer.text());
    }

private:
    const Catalog& catalog_;
    const DeviceList& devices_;
    std::map<std::string, std::vector<KernelPointer>> versions_;
    std::map<DeviceIdentity, std::string> device_texts_;
};

std::optional<struct stat> file_status(const std::filesystem::path& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_untouched(const std::filesystem::path& path, const struct stat& then) {
    const auto now = file_status(path);
    return now && now->st_ino == then.st_ino && now->st_size == then.st_size &&
           now->st_mtim.tv_sec == then.st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == then.st_mtim.tv_nsec;
}

void copy_bytes(std::istream& from, std::size_t size_bytes, std::ostream& to) {
    std::array<char, 64 << 10> chunk;
    while (size_bytes > 0) {
        const auto part = std::min(size_bytes, chunk.size());
        if (!from.read(chunk.data(), part)) throw Error("the last snapshot cannot be read");
        to.write(chunk.data(), part);
        size_bytes -= part;
    }
}

}  // namespace

void SnapshotFile::replace(Sqlite& database, const Catalog& catalog, const DeviceList& devices,
                           Changes changes) {
    const auto before = std::exchange(status_, std::nullopt);
    if (!changes || !before || !is_untouched(path_, *before)) {
        changes = std::vector{ProblemFilter{}};
        lines_.clear();
    }
    const StagedFile staged(path_, StagedFile::Writers::one);
    std::ofstream file(staged.path(), std::ios::binary);
    const auto head = to_line({{"snapshot", snapshot_version}, {"devices", devices.rows()}});
    file << head;

    LineMaker maker(catalog, devices);
    std::vector<Line> lines;
    std::unordered_set<ProblemRow> made;
    for (const auto& filter : *changes) {
        each_stored_problem(database, filter, [&](StoredProblem&& stored) {
            if (!made.insert(stored.row).second) return;
            const auto line = maker.line(stored);
            file << line;
            if (!line.empty()) lines.push_back({stored.row, line.size()});
        });
    }

    std::ifstream earlier(path_, std::ios::binary);
    earlier.seekg(head_bytes_);
    std::size_t run_bytes = 0;
    for (const auto& line : lines_) {
        if (made.contains(line.row)) {
            copy_bytes(earlier, std::exchange(run_bytes, 0), file);
            earlier.seekg(line.size_bytes, std::ios::cur);
        } else {
            run_bytes += line.size_bytes;
            lines.push_back(line);
        }
    }
    copy_bytes(earlier, run_bytes, file);

    file.close();
    if (!file) fail_write(path_);
    staged.commit();
    status_ = file_status(path_);
    head_bytes_ = head.size();
    lines_ = std::move(lines);
}

}  // namespace ktune::service
