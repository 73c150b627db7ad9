#include "tuner/capture/parameters.hpp"

#include <algorithm>
#include <map>

#include "tuner/spec/sources/code.hpp"

namespace ktune::capture {
namespace {

/// The typedefs that give an OpenCL type another name.
std::map<std::string, Type> type_aliases(std::string_view code) {
    std::map<std::string, Type> aliases;
    const auto words = code_tokens(code);
    for (auto start = words.begin();
         (start = std::find(start, words.end(), "typedef")) != words.end();) {
        const auto end = std::find(++start, words.end(), ";");
        if (end - start != 2 && end - start != 3) continue;
        std::string type(*start);
        if (end - start == 3) (type += ' ') += start[1];
        const auto known = aliases.contains(type) ? aliases.at(type) : find_type(type);
        if (known) aliases[std::string(end[-1])] = *known;
    }
    return aliases;
}

}  // namespace

std::vector<Parameter> read_parameters(std::string_view code, const std::string& kernel) {
    const auto kernels = find_kernels(code);
    const auto found = std::ranges::find(kernels, kernel, &KernelSignature::name);
    if (found == kernels.end()) return {};
    const auto aliases = type_aliases(code);
    std::vector<Parameter> parameters;
    parameters.reserve(found->arguments.size());
    for (const auto& argument : found->arguments) {
        const auto& type = argument.type;
        parameters.push_back({argument.name,
                              aliases.contains(type) ? aliases.at(type) : find_type(type),
                              argument.space == "global" || argument.space == "constant"});
    }
    return parameters;
}

}  // namespace ktune::capture
