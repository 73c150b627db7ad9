#include <algorithm>

#include "tuner/draft/draft.hpp"
#include "tuner/spec/sources/file_set.hpp"

namespace ktune {

Language DraftRequest::language() const {
    const auto is_cuda = [](const auto& path) { return path.extension() == ".cu"; };
    return std::ranges::any_of(sources, is_cuda) ? Language::cuda : Language::opencl;
}

std::vector<std::string> DraftRequest::keys_of(
    const std::vector<std::filesystem::path>& paths) const {
    const auto base = weakly_canonical(absolute(folder / "."));
    std::vector<std::string> keys;
    keys.reserve(paths.size());
    for (const auto& path : paths) {
        const auto whole = weakly_canonical(absolute(path).parent_path()) / path.filename();
        keys.push_back(file_key("", whole.lexically_relative(base)));
    }
    return keys;
}

}  // namespace ktune
