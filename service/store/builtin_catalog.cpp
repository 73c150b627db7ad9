#include "service/store/builtin_catalog.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "kernels/builtins.hpp"

namespace ktune::service {

Catalog builtin_catalog() {
    const auto known_as = [](const Builtin& builtin, const SpecFiles& files) {
        return std::make_shared<const KnownKernel>(parse_spec(files), KernelKind::builtin,
                                                   builtin.data_sizes);
    };
    Catalog catalog;
    for (const auto& builtin : builtins()) catalog.add(known_as(builtin, builtin.files));
    for (const auto& [path, json] : released_builtin_texts()) {
        const auto texts = nlohmann::json::parse(json).get<std::map<std::string, std::string>>();
        for (const auto& builtin : builtins()) {
            const auto files = builtin_files(builtin.name, texts);
            if (!files.texts.contains(files.main)) continue;
            const auto today = catalog.by_name(builtin.name);
            const bool unchanged = std::ranges::includes(files.texts, today->record().files.texts);
            catalog.add_released(std::filesystem::path(path).stem(),
                                 unchanged ? today : known_as(builtin, files));
        }
    }
    return catalog;
}

}  // namespace ktune::service
