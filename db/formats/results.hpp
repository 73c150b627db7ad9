#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/json_file.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// Raised only by a change that an older reader could not live with.
inline constexpr int export_version = 1;

/// One version of a kernel, as it travels.
struct PortableKernel {
    std::string name;
    std::string hash;  ///< For another tuner's kernel, a placeholder: the daemon makes one.
    SpecFiles files;   ///< Empty where there is no Spec. Of data, only the hashes travel.
    std::vector<Param> params;
    std::vector<std::string> constraints;  ///< Only where there is no Spec.
    std::int64_t date_us = 0;              ///< Of imported versions, a name means the newest.
};

/// Keeps apart other tuners' kernels of one name whose params differ. An empty hash counts as a
/// placeholder too.
[[nodiscard]] std::string placeholder_hash(const std::vector<Param>& params);
[[nodiscard]] bool is_placeholder_hash(const std::string& hash);

/// What was measured for one kernel, device and Problem.
struct ResultSet {
    std::string kernel;
    std::string hash;
    DeviceIdentity device;
    Problem problem;
    std::map<std::string, std::string> inputs;  ///< The hashes of what a `data` label stands for.
    std::vector<Trial> trials;

    /// A race with no date is provisional, as a shard's is: it saw a part of the Space. Any dated
    /// race goes before it, and of several provisional ones the fastest counts.
    std::vector<Race> races;
};

/// The content of an export. Other tuners' files are read into it and written from it.
struct Results {
    std::vector<Device> devices;
    std::vector<PortableKernel> kernels;
    std::vector<ResultSet> sets;
};

/// Visits each of some Trials. It may be called again, and may throw InputError at a bad one.
using TrialStream = std::function<void(const std::function<void(const Trial&)>& visit)>;

/// Gets a set whose own `trials` do not count, and the Trials that do.
using SetVisitor = std::function<void(const ResultSet& set, const TrialStream& trials)>;

/// Results whose sets and Trials are made one at a time, so that a file of any length takes little
/// more memory than its text.
struct ResultStream {
    std::vector<Device> devices;
    std::vector<PortableKernel> kernels;
    std::function<void(const SetVisitor&)> each_set;
};

/// These refer to their argument, which must outlive them.
[[nodiscard]] TrialStream stream_of(const std::vector<Trial>& trials);
[[nodiscard]] ResultStream stream_of(const Results& results);

[[nodiscard]] Results collect_results(ResultStream stream);

/// Adds the values that Trials have and `params` lack. Throws InputError past `most` of them.
void add_tried_values(std::vector<Param>& params, const TrialStream& trials,
                      std::size_t most = std::numeric_limits<std::size_t>::max());

/// Puts `more` after what `results` holds. Nothing is merged.
void add_results(Results& results, Results more);

/// The params of a set's kernel, with any further values that its Trials have.
[[nodiscard]] std::vector<Param> params_of(const Results& results, const ResultSet& set);

/// The document of an export, which docs/sharing.md describes.
[[nodiscard]] Json export_document(const Results& results);

/// Throws InputError, naming the place, for anything that is amiss.
[[nodiscard]] Results read_export(const Json& document);

/// The same, but the faults of a set are found when it is visited.
[[nodiscard]] ResultStream stream_export(const JsonPart& document);

/// The document as a file has it, one Trial a line, in parts or whole.
void write_export(const ResultStream& results, const std::function<void(std::string_view)>& write);
[[nodiscard]] std::string export_text(const Results& results);

}  // namespace ktune
