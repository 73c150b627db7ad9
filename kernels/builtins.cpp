#include "kernels/builtins.hpp"

#include <algorithm>

#include "kernels/host_code.hpp"

namespace ktune {

/// The embedded files, by their paths from `kernels/`.
std::map<std::string, std::string> builtin_texts();

namespace {

std::vector<Builtin> make_builtins() {
    const auto texts = builtin_texts();
    std::vector<Builtin> all;
    for (const auto& [name, code] : host_codes()) {
        all.push_back(
            {name, builtin_files(name, texts), code.reference, code.plain, code.data_sizes});
    }
    return all;
}

}  // namespace

SpecFiles builtin_files(const std::string& name, const std::map<std::string, std::string>& texts) {
    SpecFiles files{.main = name + ".toml"};
    for (const auto& [path, text] : texts) {
        files.texts[std::filesystem::path(path).lexically_relative(name)] = text;
    }
    return files;
}

const std::vector<Builtin>& builtins() {
    static const auto all = make_builtins();
    return all;
}

const Builtin* find_builtin(std::string_view name) {
    const auto found = std::ranges::find(builtins(), name, &Builtin::name);
    return found == builtins().end() ? nullptr : &*found;
}

}  // namespace ktune
