#include "service/store/snapshot.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "service/answers/named_version.hpp"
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

/// The choices whose value no other value of theirs could be mistaken for, however it is spelled.
std::vector<std::string> names_of_any_spelling(const KnownKernel& kernel, const Problem& problem) {
    std::vector<std::string> names;
    if (!kernel.has_spec()) return names;
    for (const auto& key : kernel.spec()->problem) {
        auto others = key.choices;
        const auto& own = problem.at(key.name);
        if (std::erase(others, own) == 1 && !find_value(others, own)) names.push_back(key.name);
    }
    return names;
}

/// Makes the lines of one kernel's versions that share their results, on one device.
struct LineMaker {
    const Answers& answers;
    const Catalog& catalog;
    const std::vector<KernelPointer>& versions;
    const KernelPointer& named;
    const DeviceIdentity& identity;
    const Device* limits;
    const std::string device_text = to_json_text(identity);

    /// Versions that get the same Answer share a line.
    [[nodiscard]] std::string lines(const std::string& problem_text) const {
        const auto problem = stored_values(problem_text);
        std::map<std::string, std::vector<KernelPointer>> served;
        for (const auto& version : versions) {
            const auto answer = answers.exact(*version, identity, limits, problem);
            if (answer) served[answer->text()].push_back(version);
        }
        const auto by_name = version_meant(answers, catalog, named, identity, problem);
        std::string text;
        for (const auto& [answer, alike] : served) {
            const bool latest = std::ranges::count(alike, by_name) != 0;
            const auto& meant = latest ? *by_name : *alike.front();
            auto specs = Json::array();
            for (const auto& version : alike) specs.push_back(version->record().spec);
            text += fmt::format(R"({{"kernel":{},"latest":{},"specs":{},"device":{},"problem":{},)"
                                R"("optional":{},"any_spelling":{},"answer":{}}})"
                                "\n",
                                json_string(meant.name()), latest, to_json_text(specs), device_text,
                                problem_text, to_json_text(optional_names(meant, problem)),
                                to_json_text(names_of_any_spelling(meant, problem)), answer);
        }
        return text;
    }
};

/// Gives `take` each Problem of a change, and its lines.
void make_lines(const SnapshotFile::Change& change, const Knowledge& known,
                const std::function<void(const std::string&, const std::string&)>& take) {
    const auto answers = known.answers();
    const auto catalog = known.catalog();
    const auto devices = known.devices();
    std::map<std::string, std::vector<KernelPointer>> by_hash;
    for (const auto& [id, version] : catalog->versions()) {
        if (version->name() == change.kernel) by_hash[version->record().hash].push_back(version);
    }
    const auto named = catalog->find_name(change.kernel);
    for (const auto& [hash, versions] : by_hash) {
        for (const auto& [identity, problems] :
             answers->problems(*versions.front(), *devices, true, change.problem)) {
            const LineMaker maker{*answers, *catalog, versions,
                                  named,    identity, devices->limits(identity)};
            for (const auto* problem : problems) take(*problem, maker.lines(*problem));
        }
    }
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

/// CUDA's rows stand apart, since a released client would find a card's name twice in one list.
Json snapshot_head(const DeviceList& devices) {
    Json head{{"snapshot", snapshot_version}, {"devices", Json::array()}};
    for (const auto& row : devices.rows()) {
        const bool is_cuda = language_of(row.get<DeviceIdentity>()) == Language::cuda;
        head[is_cuda ? "cuda_devices" : "devices"].push_back(row);
    }
    return head;
}

std::string snapshot_lines(const Knowledge& known, const std::string& kernel) {
    std::string text;
    make_lines({kernel}, known, [&](const auto& /*problem*/, const auto& lines) { text += lines; });
    return text;
}

void SnapshotFile::replace(const Knowledge& known, Changes changes,
                           const std::function<Json()>& write_facts) {
    const auto before = std::exchange(status_, std::nullopt);
    if (!changes || !before || before != stamp_of(path_)) {
        const auto catalog = known.catalog();
        changes.emplace();
        for (const auto& named : catalog->latest()) changes->push_back({named.first});
        lines_.clear();
    }
    auto first = snapshot_head(*known.devices());
    first["facts"] = write_facts();
    const StagedFile staged(path_, StagedFile::Writers::one);
    std::ofstream file(staged.path(), std::ios::binary);
    const auto head = to_line(first);
    file << head;

    // A change of a whole kernel sorts before those of its Problems, and makes them needless.
    const std::hash<std::string> hash;
    std::set<std::pair<std::size_t, std::optional<std::size_t>>> made;
    std::vector<Line> lines;
    for (const auto& change : std::set(changes->begin(), changes->end())) {
        const auto kernel = hash(change.kernel);
        if (made.contains({kernel, std::nullopt})) continue;
        made.emplace(kernel, change.problem ? std::optional(hash(*change.problem)) : std::nullopt);
        make_lines(change, known, [&](const auto& problem, const auto& line) {
            file << line;
            lines.push_back({kernel, hash(problem), line.size()});
        });
    }

    std::ifstream earlier(path_, std::ios::binary);
    earlier.seekg(head_bytes_);
    std::size_t run_bytes = 0;
    for (const auto& line : lines_) {
        if (made.contains({line.kernel_hash, std::nullopt}) ||
            made.contains({line.kernel_hash, line.problem_hash})) {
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
    status_ = stamp_of(path_);
    head_bytes_ = head.size();
    lines_ = std::move(lines);
}

}  // namespace ktune::service
