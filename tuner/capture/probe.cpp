#include "tuner/capture/probe.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tuner/capture/program.hpp"
#include "tuner/draft/toml_writer.hpp"
#include "tuner/plan/npy.hpp"

namespace ktune::capture {
namespace {

/// Every device has constant memory for twice as much.
constexpr std::size_t probe_bytes = 32 << 10;

constexpr const char* probe_tables = R"(
[buffers]
letters = {{ role = "out", type = "uchar", size = {} }}
[[launch]]
kernel = "ktune_probe"
args = ["letters"]
global = [1]
)";

constexpr const char* probe_source = R"(
#define KTUNE_QUOTED(text) #text
#define KTUNE_VALUE(text) KTUNE_QUOTED(text)
__constant char ktune_macros[] = ""
{}
;
__kernel void ktune_probe(__global uchar* letters) {{
    for (uint at = 0; at < sizeof(ktune_macros) && at < {}; ++at) letters[at] = ktune_macros[at];
}}
)";

}  // namespace

std::vector<std::string> compiler_options(const std::vector<std::string>& options) {
    auto kept = options;
    std::erase_if(kept, [](const auto& option) { return !definition_in(option).empty(); });
    return kept;
}

SpecFiles probe_spec(const std::set<std::string>& names, const std::vector<std::string>& options) {
    TomlWriter top;
    top.set("name", "probe");
    top.set("source", "probe.cl");
    if (!options.empty()) top.set("options", options);
    std::string lines;
    for (const auto& name : names) {
        // The brackets keep a value with commas one argument.
        lines += fmt::format("#ifdef {0}\n\"{0} \" KTUNE_VALUE(({0})) \"\\n\"\n#endif\n", name);
    }
    return {.main = "probe.toml",
            .texts = {{"probe.toml", top.text() + fmt::format(probe_tables, probe_bytes)},
                      {"probe.cl", fmt::format(probe_source, lines, probe_bytes)}}};
}

void read_probe(const std::filesystem::path& output, const std::set<std::string>& names,
                DeviceMacros& macros) {
    std::string text(probe_bytes, '\0');
    read_npy(output, "the probe's output", parse_type("uchar"),
             std::as_writable_bytes(std::span(text)));
    if (text.back() != '\0') throw Error("it tests too many of the device's macros");
    text.resize(text.find('\0'));
    for (const auto& name : names) macros[name].reset();
    std::istringstream lines(text);
    for (std::string name, value; lines >> name >> std::ws && std::getline(lines, value);) {
        macros[name] = value.substr(1, value.size() - 2);
    }
}

}  // namespace ktune::capture
