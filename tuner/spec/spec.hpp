#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/plan/data_file.hpp"
#include "tuner/plan/device.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/space/domain.hpp"

namespace ktune {

/// Everything that a Spec is read from. Keys are normal paths from the TOML file's folder.
struct SpecFiles {
    std::string main;  ///< The TOML file's key in `texts`.
    std::map<std::string, std::string> texts;
    std::map<std::string, DataFile> data;
    std::set<std::string> absent;  ///< Paths that an `#include` tried in vain. They are not stored.
};

void to_json(nlohmann::json& json, const SpecFiles& files);
void from_json(const nlohmann::json& json, SpecFiles& files);

/// The params of the method `register`, which names each data file by its hash.
[[nodiscard]] nlohmann::json register_params(const SpecFiles& files);

/// A size or a choice of the Problem.
struct ProblemKey {
    std::string name;
    std::vector<Value> choices;  ///< Empty for a size.
    std::string default_text;
};

/// A source's own `#define` of a param, a choice or an entry of `[defines]`. It gives way to the
/// Spec's value.
struct Override {
    std::string name;
    std::string place;
};

/// The parsed tables of a Spec, private to this room.
struct SpecBody;

/// A kernel's description. It never changes, so threads may share it.
struct Spec {
    std::string name;
    std::string description;
    std::string hash;  ///< With the name, the kernel's identity in results.
    std::string id;    ///< Of all the files' content: differs after any edit but of line ends.
    SpecFiles files;   ///< Just those that were read.
    std::vector<ProblemKey> problem;
    std::vector<Param> params;
    std::vector<Problem> usual;  ///< `usual`: the Problems of `tune --all` and `bench`, as written.
    Language language = Language::opencl;
    bool check = true;
    bool cold_cache = false;
    std::vector<Override> overrides;
    /// Set if a `[[launch]]` has an Override, so that a user's own build would not follow an
    /// Answer.
    std::string warning;
    std::string host;              ///< The key of the host script in `files.texts`, or empty.
    std::string python;            ///< Runs the host script. Empty for the daemon's setting.
    int samples = 0;               ///< Of each Trial's time, or 0 for as many as it deserves.
    bool any_size = false;         ///< A winner serves sizes beyond those that it was checked at.
    std::string constraints_hash;  ///< The same for the same constraints, in any order.
    std::shared_ptr<const SpecBody> body;
};

/// A file that a Spec may need, and that was neither given nor said to be absent.
class MissingFile : public InputError {
public:
    MissingFile(const std::string& message, std::string path, bool is_data)
        : InputError(message, "missing_file"), path(std::move(path)), is_data(is_data) {}

    std::string path;
    bool is_data;
};

/// Reads a Spec and all that it names from disk. Throws InputError (`bad_spec`).
[[nodiscard]] Spec load_spec(const std::filesystem::path& path);

/// Reads a Spec from `files`, opening no path but those of its DataFiles. Where `absent` is given,
/// a file that is in neither throws MissingFile; otherwise such a file does not exist.
[[nodiscard]] Spec parse_spec(const SpecFiles& files,
                              const std::set<std::string>* absent = nullptr);

/// The one form in which a Problem is a key: defaults filled in, sizes integers (also from "2^20"
/// or 1e6), choices spelled as the Spec has them, and sizes that `inputs` fix taken from those.
/// Throws InputError (`bad_problem`). Every function below takes a Problem in this form.
[[nodiscard]] Problem canonical_problem(const Spec& spec, const Problem& given,
                                        const Inputs& inputs = {});

/// Whether an entry of a Problem is a size rather than a choice. With no Spec, as for a Study, each
/// whole number from 0 up is one.
[[nodiscard]] bool is_size(const Spec* spec, const std::string& name, const Value& value);

/// The names of a Problem's sizes, in the Spec's order if there is one.
[[nodiscard]] std::vector<std::string> size_names(const Spec* spec, const Problem& problem);

/// The params with the constraints and the device's limits. Throws InputError when the device
/// lacks a type that the Problem needs.
[[nodiscard]] Domain make_domain(const Spec& spec, const Problem& problem, const Device& device);

/// Each param's default, which the constraints may not allow. Nothing if a formula fails.
[[nodiscard]] std::optional<Config> stated_default(const Spec& spec, const Problem& problem,
                                                   const Device& device);

/// Whether that Domain holds `config`, for less than it costs to make it. Throws as it does.
[[nodiscard]] bool in_domain(const Spec& spec, const Problem& problem, const Device& device,
                             const Config& config);

/// Throws InputError (`too_large`), naming the buffer, unless the buffers that a caller binds fit
/// the device. Returns their bytes in all.
std::int64_t require_fit(const Spec& spec, const Problem& problem, const Device& device);

/// Whether ktune may pick a Problem with that many bytes by itself. A check holds three copies of
/// them, and should leave half of the memory free.
[[nodiscard]] bool has_room_to_spare(std::int64_t size_bytes, const Device& device);

[[nodiscard]] Plan make_plan(const Spec& spec, const Problem& problem, const Device& device,
                             const Config& config);

/// The values of `[metrics]`.
[[nodiscard]] std::map<std::string, double> make_metrics(const Spec& spec, const Problem& problem,
                                                         const Device& device,
                                                         const Config& config);

}  // namespace ktune
