#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "db/records/results.hpp"
#include "service/answers/catalog.hpp"
#include "tuner/plan/device_list.hpp"

/// The facts that the rule needs, as text that docs/protocol.md describes. A line is one record: a
/// word for its type, and fields after tabs, each of them JSON or empty. Problems and Configs are
/// stored as JSON text, so they pass through unparsed, which keeps 100,000 records quick to write
/// and to read. A later record replaces an earlier one about the same thing.
namespace ktune::service {

class FactWriter {
public:
    void add_devices(const DeviceList& devices);

    /// As for `Catalog::add` and `Catalog::set_dormant`.
    void add_kernel(const KnownKernel& kernel, bool takes_name, bool is_dormant = false);

    /// Each of its versions, and the names that they have as NAME@RELEASE.
    void add_builtin(const Catalog& catalog, const std::string& name);

    void add_problem(const StoredProblem& stored);
    void add_trial(const StoredProblem& at, const TrialSummary& trial);
    void add_model(const StoredSizeModel& stored);

    /// What was added since the last call.
    [[nodiscard]] std::string take();

private:
    void turn_to(const std::string& kernel, const std::string& hash, const DeviceIdentity& device);

    std::string text_;
    std::tuple<std::string, std::string, DeviceIdentity> key_;
};

/// One record, whose fields are read in order. A field of the wrong kind throws.
class FactRecord {
public:
    explicit FactRecord(std::string_view line) : rest_(line), type_(next()) {}

    [[nodiscard]] std::string_view type() const { return type_; }

    [[nodiscard]] std::string_view next();
    [[nodiscard]] std::string text();

    [[nodiscard]] DeviceList devices();

    /// These add a `kernel` or a `release` record to the Catalog.
    void add_kernel_to(Catalog& catalog);
    void add_release_to(Catalog& catalog);

    /// A `key` record, as a StoredProblem with nothing else in it.
    [[nodiscard]] StoredProblem key();

    /// A `model` record under that key.
    [[nodiscard]] StoredSizeModel model(const StoredProblem& key);

    /// These read what follows the Problem.
    void read_problem(StoredProblem& stored);
    [[nodiscard]] TrialSummary trial();

private:
    template <class Number>
    [[nodiscard]] Number number();

    std::string_view rest_;
    std::string_view type_;
};

}  // namespace ktune::service
