#include "service/answers/learned_sizes.hpp"

#include <algorithm>
#include <utility>

#include "db/records/results.hpp"

namespace ktune::service {

std::optional<LearnedSizes> LearnedSizes::read(const std::string& text, const KnownKernel& kernel,
                                               const Device& device) {
    auto model = SizeModel::read(text);
    const auto is_canonical = [&](const Problem& problem) { return kernel.is_canonical(problem); };
    if (!model || !std::ranges::all_of(model->problems, is_canonical)) return std::nullopt;
    std::vector<std::string> problems(model->problems.size());
    std::ranges::transform(model->problems, problems.begin(), stored_text);
    std::vector<std::string> configs(model->candidates.size());
    std::ranges::transform(model->candidates, configs.begin(), stored_text,
                           &SizeModel::Candidate::config);
    return LearnedSizes{SizeRanking(std::move(*model), kernel.spec(), device), std::move(problems),
                        std::move(configs)};
}

}  // namespace ktune::service
