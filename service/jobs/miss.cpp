#include "service/jobs/miss.hpp"

#include <fmt/core.h>

#include "service/answers/log_sizes.hpp"

namespace ktune::service {
namespace {

/// Beside a Problem's buffers, a Job keeps their first content and their expected values.
constexpr double copies_of_buffers = 3;

}  // namespace

bool may_tune_on_miss(const Target& target) {
    const auto kind = target.kernel->record().kind;
    return (kind == KernelKind::builtin || kind == KernelKind::spec) && target.index &&
           !target.problem.contains("data");
}

std::string miss_bucket(const Target& target, const Answer& answer) {
    return fmt::format("{} {} {} {}\n{}", target.kernel->record().spec, target.identity.name,
                       target.identity.compute_units, target.identity.driver,
                       answer.source == Source::stale
                           ? answer.problem
                           : LogSizes(*target.kernel, target.problem).bucket());
}

std::optional<JobOrder> miss_order(const Target& target, const Settings& settings) {
    const auto& device = *target.limits();
    try {
        const auto bytes = require_fit(*target.kernel->spec(), target.problem, device);
        if (bytes > megabytes(settings.max_miss_mb) ||
            copies_of_buffers * bytes > settings.background_memory * device.global_mem_size) {
            return std::nullopt;
        }
    } catch (const InputError&) {
        return std::nullopt;
    }
    auto order = plain_order(target);
    order.budget_trials = settings.background_trials;
    order.background = true;
    return order;
}

JobOrder plain_order(const Target& target) {
    if (!target.index) target.devices->refuse(target.identity.name);
    return {.kernel = target.kernel->name(),
            .spec = target.kernel->record().spec,
            .device = target.identity,
            .twin = target.devices->twin(*target.index),
            .card = target.devices->present[*target.index].pci_address,
            .problem = target.problem};
}

}  // namespace ktune::service
