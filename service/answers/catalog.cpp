#include "service/answers/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/builtins.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::service {
namespace {

constexpr std::size_t most_problem_entries = 64;
constexpr std::size_t longest_problem_word = 256;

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

KnownKernel::KnownKernel(KernelRecord record, const std::filesystem::path& data_folder)
    : record_(std::move(record)) {
    for (auto& [path, file] : record_.files.data) file.path = data_folder / file.hash;
}

KnownKernel::KnownKernel(Spec spec, KernelKind kind)
    : record_{.spec = spec.id,
              .name = spec.name,
              .hash = spec.hash,
              .kind = kind,
              .files = spec.files},
      spec_(std::make_shared<const Spec>(std::move(spec))) {}

const std::shared_ptr<const Spec>& KnownKernel::spec() const {
    if (!has_spec()) {
        throw InputError(
            fmt::format("\"{}\" is {}, so the daemon has no Spec to run", name(),
                        record_.kind == KernelKind::study ? "a Study" : "imported results"));
    }
    const std::scoped_lock lock(parsing_);
    if (!spec_) spec_ = std::make_shared<const Spec>(parse_spec(record_.files));
    return spec_;
}

const std::vector<Param>& KnownKernel::params() const {
    return has_spec() ? spec()->params : record_.params;
}

Problem KnownKernel::canonical(const Problem& given, const Inputs& inputs) const {
    return has_spec() ? canonical_problem(*spec(), given, inputs) : canonical_without_spec(given);
}

bool KnownKernel::is_size(const std::string& name, const Value& value) const {
    if (!value.is_integer()) return false;
    if (!has_spec()) return value.integer() >= 0;
    return std::ranges::any_of(spec()->problem, [&](const ProblemKey& key) {
        return key.name == name && key.choices.empty();
    });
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

Catalog::Catalog() {
    for (const auto& builtin : builtins()) {
        add(std::make_shared<const KnownKernel>(parse_spec(builtin.files), KernelKind::builtin));
    }
}

void Catalog::add(const KernelPointer& kernel) {
    const auto place = [&](KernelPointer& slot) {
        if (!slot || slot->record().kind != KernelKind::builtin) slot = kernel;
    };
    place(by_name_[kernel->name()]);
    place(by_id_[kernel->record().spec]);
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
