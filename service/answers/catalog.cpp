#include "service/answers/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/base/suggest.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_problem_entries = 64;
constexpr std::size_t longest_problem_word = 256;
constexpr std::size_t most_remembered_defaults = 4096;
/// Copying and sorting more values than this is long work in itself.
constexpr std::size_t most_values_at_once = 4096;

/// With no Spec to say what is a size, a whole number is one however it is written.
Problem canonical_without_spec(const Problem& given) {
    if (given.size() > most_problem_entries) {
        throw InputError(fmt::format("a Problem has at most {} entries", most_problem_entries),
                         "limit");
    }
    Problem problem;
    for (const auto& [name, value] : given) {
        if (std::max(name.size(), value.text().size()) > longest_problem_word) {
            throw InputError(fmt::format("a Problem's names and values have at most {} bytes",
                                         longest_problem_word),
                             "limit");
        }
        const auto read = value.is_string() ? parse_value(value.text()) : value;
        const bool whole = read.is_float() && read.number() == std::floor(read.number()) &&
                           std::abs(read.number()) < 1e18;
        problem[name] = whole ? Value(read.integer()) : read;
    }
    return problem;
}

}  // namespace

KnownKernel::KnownKernel(KernelRecord record, const std::filesystem::path& data_folder,
                         std::vector<std::string> data_sizes)
    : record_(std::move(record)), data_sizes_(std::move(data_sizes)) {
    if (data_folder.empty()) return;
    for (auto& [path, file] : record_.files.data) file.path = data_folder / file.hash;
}

KnownKernel::KnownKernel(Spec spec, KernelKind kind, std::vector<std::string> data_sizes)
    : record_{.spec = spec.id,
              .name = spec.name,
              .hash = spec.hash,
              .kind = kind,
              .files = spec.files},
      data_sizes_(std::move(data_sizes)),
      parsed_(true),
      spec_(std::make_shared<const Spec>(std::move(spec))) {}

void KnownKernel::expect_parsed(const Checkpoint& checkpoint) const {
    if (has_spec() && !parsed_) checkpoint();
}

bool KnownKernel::has_key(const std::string& name) const {
    return std::ranges::count(spec()->problem, name, &ProblemKey::name) != 0;
}

bool KnownKernel::is_canonical(const Problem& problem) const {
    try {
        return canonical(problem) == problem;
    } catch (const InputError&) {
        return false;
    }
}

bool KnownKernel::is_readable() const {
    if (has_spec() && !parsed_) {
        const std::scoped_lock lock(parsing_);
        try {
            if (!parsed_) spec_ = std::make_shared<const Spec>(parse_spec(record_.files));
        } catch (const InputError&) {
            unreadable_ = std::current_exception();
        }
        parsed_ = true;
    }
    return !unreadable_;
}

const std::shared_ptr<const Spec>& KnownKernel::spec() const {
    if (!has_spec()) {
        throw InputError(
            fmt::format("\"{}\" is {}, so the daemon has no Spec to run", name(),
                        record_.kind == KernelKind::study ? "a Study" : "imported results"));
    }
    if (!is_readable()) std::rethrow_exception(unreadable_);
    return spec_;
}

const std::vector<Param>& KnownKernel::params() const {
    return has_spec() ? spec()->params : record_.params;
}

Problem KnownKernel::canonical(const Problem& given, const Inputs& inputs) const {
    return has_spec() ? canonical_problem(*spec(), given, inputs) : canonical_without_spec(given);
}

Domain KnownKernel::domain(const Problem& problem, const Device* device) const {
    if (!has_spec()) return make_domain(record_.params, record_.constraints, problem);
    if (device == nullptr) {
        throw InputError(
            "the daemon has never seen this device, so it does not know its limits; "
            "`ktune devices` lists those that it sees",
            "unknown_device");
    }
    return make_domain(*spec(), problem, *device);
}

bool KnownKernel::allows(const Problem& problem, const Device* device, const Config& config) const {
    if (has_spec() && device != nullptr) return in_domain(*spec(), problem, *device, config);
    if (!has_spec() && record_.constraints.empty()) return to_point(params(), config).has_value();
    return !objection(domain(problem, device), config);
}

bool KnownKernel::is_candidate(const Config& config) const {
    const auto& listed = record_.candidates;
    if (listed.empty()) return true;
    const auto point = to_point(params(), config);
    return point && (*point == listed.front() ||
                     std::binary_search(listed.begin() + 1, listed.end(), *point));
}

bool KnownKernel::has_no_size_bound() const {
    return is_builtin() || (has_spec() && spec()->any_size);
}

bool KnownKernel::is_stand_in(const Problem& problem) const {
    if (!depends_on_data() || problem.contains("data")) return false;
    auto own = problem;
    for (const auto& name : data_sizes_) own.erase(name);
    return canonical(own) != problem;
}

std::optional<Config> KnownKernel::quick_default(const Problem& problem,
                                                 const Device* device) const {
    struct TakesLong {};
    try {
        return ktune::default_config(domain(problem, device), [] { throw TakesLong{}; });
    } catch (const TakesLong&) {
        return std::nullopt;
    }
}

Config KnownKernel::default_config(const Problem& problem, const Device* device,
                                   const Checkpoint& checkpoint) const {
    if (!record_.candidates.empty()) {
        return to_config({.params = record_.params}, record_.candidates.front());
    }
    const std::pair key(device == nullptr ? DeviceIdentity{} : device->identity, problem);
    std::unique_lock lock(remembering_);
    if (const auto known = defaults_.find(key); known != defaults_.end()) {
        if (const auto* error = std::get_if<InputError>(&known->second)) throw InputError(*error);
        return std::get<Config>(known->second);
    }
    lock.unlock();

    bool took_long = false;
    const Checkpoint noting = [&] {
        checkpoint();
        took_long = true;
    };
    const auto remember = [&](const auto& outcome) {
        if (!took_long) return;
        lock.lock();
        if (defaults_.size() == most_remembered_defaults) defaults_.clear();
        defaults_.emplace(key, outcome);
    };
    std::size_t values = 0;
    for (const auto& param : params()) values += param.values.size();
    if (values > most_values_at_once) noting();
    try {
        auto config = ktune::default_config(domain(problem, device), noting);
        remember(config);
        return config;
    } catch (const InputError& error) {
        remember(error);
        throw;
    }
}

void Catalog::add(const KernelPointer& kernel, bool takes_name) {
    const auto place = [&](KernelPointer& slot) {
        if (!slot || !slot->is_builtin()) slot = kernel;
    };
    if (takes_name || !by_name_.contains(kernel->name())) place(by_name_[kernel->name()]);
    place(by_id_[kernel->record().spec]);
    const auto& record = kernel->record();
    const bool is_imported = record.kind == KernelKind::imported;
    auto& imported = imported_[record.name];
    std::erase_if(imported, [&](const KernelPointer& older) {
        return is_imported ? older->record().hash == record.hash
                           : older->record().spec == record.spec;
    });
    if (is_imported) imported.push_back(kernel);
    if (kernel->is_builtin()) builtins_[record.name].push_back(kernel);
}

void Catalog::add_released(const std::string& release, const KernelPointer& builtin) {
    if (!by_id_.contains(builtin->record().spec)) add(builtin, false);
    released_[builtin->name() + '@' + release] = by_id(builtin->record().spec);
}

const std::vector<KernelPointer>& Catalog::builtin_versions(const std::string& name) const {
    static const std::vector<KernelPointer> none;
    const auto found = builtins_.find(name);
    return found == builtins_.end() ? none : found->second;
}

KernelPointer Catalog::current(const KernelPointer& kernel) const {
    return kernel->is_builtin() ? by_name(kernel->name()) : kernel;
}

KernelPointer Catalog::find_builtin_version(const std::string& name,
                                            const std::string& hash) const {
    for (const auto& version : builtin_versions(name)) {
        if (version->record().hash == hash) return version;
    }
    return nullptr;
}

KernelPointer Catalog::find_hash(const std::string& name, const std::string& hash) const {
    if (auto named = find_name(name); named && named->record().hash == hash) return named;
    KernelPointer newest;
    for (const auto& [id, version] : by_id_) {
        const auto& record = version->record();
        if (record.name != name || record.hash != hash) continue;
        if (!newest || newest->record().registered_us < record.registered_us) newest = version;
    }
    return newest;
}

std::string Catalog::full_name(const KernelPointer& version) const {
    for (const auto& [name, released] : released_) {
        if (released == version) return name;
    }
    return version->name();
}

std::vector<KernelPointer> Catalog::answering(const KernelPointer& named) const {
    const auto found = imported_.find(named->name());
    if (named->record().kind != KernelKind::imported || found == imported_.end() ||
        found->second.empty())
        return {named};
    return {found->second.rbegin(), found->second.rend()};
}

KernelPointer Catalog::find_name(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
}

KernelPointer Catalog::find_id(const std::string& id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
}

KernelPointer Catalog::by_name(const std::string& name) const {
    if (auto kernel = find_name(name)) return kernel;
    if (const auto found = released_.find(name); found != released_.end()) return found->second;
    std::vector<std::string> names;
    names.reserve(by_name_.size());
    for (const auto& entry : by_name_) names.push_back(entry.first);
    throw InputError(fmt::format("unknown kernel \"{:.100}\"{}", name, suggest(name, names)),
                     "unknown_kernel");
}

KernelPointer Catalog::by_id(const std::string& id) const {
    if (auto kernel = find_id(id)) return kernel;
    throw InputError(fmt::format("unknown spec \"{:.100}\"; `register` it first", id),
                     "unknown_kernel");
}

}  // namespace ktune::service
