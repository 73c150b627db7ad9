#pragma once

#include <atomic>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "db/records/kernel.hpp"

namespace ktune::service {

/// One version of a kernel: a Spec, or the params alone of a Study or of another tuner's results.
class KnownKernel {
public:
    /// A stored version. Its Spec is parsed at first use, with its data in `data_folder`. Where
    /// that is empty, the Spec can be looked up and planned, but not tuned.
    KnownKernel(KernelRecord record, const std::filesystem::path& data_folder,
                std::vector<std::string> data_sizes = {});
    /// `data_sizes` are a Builtin's.
    KnownKernel(Spec spec, KernelKind kind, std::vector<std::string> data_sizes = {});

    [[nodiscard]] const KernelRecord& record() const { return record_; }
    [[nodiscard]] const std::string& name() const { return record_.name; }
    [[nodiscard]] const std::vector<std::string>& data_sizes() const { return data_sizes_; }
    [[nodiscard]] bool has_spec() const { return !record_.files.main.empty(); }

    [[nodiscard]] bool is_builtin() const { return record_.kind == KernelKind::builtin; }

    /// Whether its Spec has a size or a choice of that name.
    [[nodiscard]] bool has_key(const std::string& name) const;

    /// Calls `checkpoint` if the next use of the Spec would parse it.
    void expect_parsed(const Checkpoint& checkpoint) const;

    /// Throws InputError where there is none, or it cannot be read.
    [[nodiscard]] const std::shared_ptr<const Spec>& spec() const;

    [[nodiscard]] const std::vector<Param>& params() const;
    [[nodiscard]] Problem canonical(const Problem& given, const Inputs& inputs = {}) const;

    [[nodiscard]] bool is_canonical(const Problem& problem) const;

    /// False for a Spec that cannot be parsed, such as one whose data is gone.
    [[nodiscard]] bool is_readable() const;

    [[nodiscard]] const Spec* spec_or_null() const { return has_spec() ? spec().get() : nullptr; }

    /// A Spec needs the device's limits; otherwise `device` may be null.
    [[nodiscard]] Domain domain(const Problem& problem, const Device* device) const;

    /// Whether that Domain holds `config`.
    [[nodiscard]] bool allows(const Problem& problem, const Device* device,
                              const Config& config) const;

    /// False where a Study lists its candidates, and this is none of them.
    [[nodiscard]] bool is_candidate(const Config& config) const;

    /// Whether a winner serves sizes beyond those that it was checked at.
    [[nodiscard]] bool has_no_size_bound() const;

    /// Whether the best Config depends on the data, as for a sparse matrix.
    [[nodiscard]] bool depends_on_data() const { return !data_sizes_.empty(); }

    /// Whether the Problem has the shape of a caller's data, for which generated data only stands
    /// in.
    [[nodiscard]] bool is_stand_in(const Problem& problem) const;

    /// That Domain's default Config, unless it takes a long search to find.
    [[nodiscard]] std::optional<Config> quick_default(const Problem& problem,
                                                      const Device* device) const;

    /// That Domain's default Config. A long search is made once, and so is one that fails.
    [[nodiscard]] Config default_config(const Problem& problem, const Device* device,
                                        const Checkpoint& checkpoint = no_hurry) const;

private:
    KernelRecord record_;
    std::vector<std::string> data_sizes_;
    mutable std::mutex parsing_;
    mutable std::atomic<bool> parsed_ = false;
    mutable std::shared_ptr<const Spec> spec_;
    mutable std::exception_ptr unreadable_;
    mutable std::mutex remembering_;
    mutable std::map<std::pair<DeviceIdentity, Problem>, std::variant<Config, InputError>>
        defaults_;
};

using KernelPointer = std::shared_ptr<const KnownKernel>;

/// Every kernel that is known. A change makes a new Catalog, so readers need no lock.
class Catalog {
public:
    /// Makes it the version that its name means, unless that is a built-in's, or `takes_name` is
    /// false and the name has a version.
    void add(const KernelPointer& kernel, bool takes_name = true);

    /// Adds a built-in as `release` had it, which `by_name` then finds as NAME@RELEASE.
    void add_released(const std::string& release, const KernelPointer& builtin);

    /// Those of a built-in: today's, and then the released ones that differ. Empty for other names.
    [[nodiscard]] const std::vector<KernelPointer>& builtin_versions(const std::string& name) const;

    /// A released built-in is dormant while nothing is stored for it. It then gets today's pins but
    /// not the winners, whose copies would double the memory and the snapshot for nobody.
    void set_dormant(const KernelPointer& version) { dormant_.insert(version); }
    [[nodiscard]] bool is_dormant(const KernelPointer& version) const {
        return dormant_.contains(version);
    }

    /// Today's version of a built-in, and any other kernel itself.
    [[nodiscard]] KernelPointer current(const KernelPointer& kernel) const;

    /// Null if unknown.
    [[nodiscard]] KernelPointer find_builtin_version(const std::string& name,
                                                     const std::string& hash) const;
    [[nodiscard]] KernelPointer find_name(const std::string& name) const;
    [[nodiscard]] KernelPointer find_id(const std::string& id) const;

    /// The version that the name means if it has that hash, else the newest that has; or null.
    [[nodiscard]] KernelPointer find_hash(const std::string& name, const std::string& hash) const;

    /// NAME@RELEASE for a released built-in, and else its name.
    [[nodiscard]] std::string full_name(const KernelPointer& version) const;

    /// Throw InputError (`unknown_kernel`).
    [[nodiscard]] KernelPointer by_name(const std::string& name) const;
    [[nodiscard]] KernelPointer by_id(const std::string& id) const;

    /// The version that each name means.
    [[nodiscard]] const std::map<std::string, KernelPointer>& latest() const { return by_name_; }

    /// The versions that may answer for the name of `named`, the newest first. That is `named`
    /// alone unless it is imported, and then the newest imported version of each hash.
    [[nodiscard]] std::vector<KernelPointer> answering(const KernelPointer& named) const;

    /// The released built-ins, by NAME@RELEASE.
    [[nodiscard]] const std::map<std::string, KernelPointer>& released() const { return released_; }

    /// Every version, by id.
    [[nodiscard]] const std::map<std::string, KernelPointer>& versions() const { return by_id_; }

private:
    std::map<std::string, KernelPointer> by_name_;
    std::map<std::string, KernelPointer> by_id_;
    std::map<std::string, std::vector<KernelPointer>> imported_;  ///< By name, the oldest first.
    std::map<std::string, std::vector<KernelPointer>> builtins_;
    std::map<std::string, KernelPointer> released_;  ///< By NAME@RELEASE.
    std::set<KernelPointer> dormant_;
};

}  // namespace ktune::service
