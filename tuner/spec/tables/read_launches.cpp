#include <fmt/core.h>
#include <set>

#include <algorithm>
#include <map>

#include "tuner/base/suggest.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_launch_entries = 256;
constexpr std::size_t most_listed_paths = 64;
constexpr std::size_t most_defines = 256;
constexpr std::size_t most_options = 256;
constexpr std::size_t most_joined_bytes = 32 << 20;

/// Splits `-cl-std={version}` into text and expressions.
void read_option(SpecReading& reading, const Field& field) {
    const auto text = " " + field.text();
    if (text.find(" -I") != std::string::npos || text.find(" -include") != std::string::npos ||
        (reading.body.language == Language::cuda && text.find("-include") != std::string::npos)) {
        field.fail("options cannot name files or folders; use include = [\"folder\"] and #include");
    }
    for (std::size_t start = 0; start < text.size();) {
        const auto open = std::min(text.find('{', start), text.size());
        reading.body.options.push_back({Expr(text.substr(start, open - start)), text, field.place});
        if (open == text.size()) break;
        const auto close = text.find('}', open);
        if (close == std::string::npos) field.fail("an option has a { without its }");
        auto inside = field;
        inside.held = text.substr(open + 1, close - open - 1);
        reading.body.options.push_back(reading.names.read(inside, with_config));
        start = close + 1;
    }
}

std::string override_warning(const std::vector<Override>& overrides) {
    constexpr std::size_t most_named = 8;
    if (overrides.empty()) return "";
    std::string lines;
    for (std::size_t i = 0; i < std::min(overrides.size(), most_named); ++i) {
        lines += fmt::format("{0}{1} under #ifndef {2}", i == 0 ? "" : ", ", overrides[i].place,
                             overrides[i].name);
    }
    if (overrides.size() > most_named)
        lines +=
            fmt::format(", and {} more that `ktune plan` lists", overrides.size() - most_named);
    return "The source's own #define would win over a -D in your build; put " + lines + '.';
}

/// What a step takes from its launch, and a launch from the top of the Spec.
struct Inherited {
    const Field* source = nullptr;
    std::vector<MacroEntry> macros;
};

class LaunchReader {
public:
    explicit LaunchReader(SpecReading& reading)
        : reading_(reading), top_(inherit({nullptr, reading.macros}, reading.root, with_config)) {
        for (const auto& folder : reading.root.list_at("include", most_listed_paths))
            folders_.push_back(file_key("", folder.text()));
    }

    std::vector<LaunchEntry> read_all(std::string_view name) {
        std::vector<LaunchEntry> launches;
        for (const auto& table : reading_.root.list_at(name, most_launch_entries))
            launches.push_back(read_launch(table));
        return launches;
    }

private:
    Inherited inherit(Inherited outer, const Field& table, unsigned may_read) {
        if (const auto* source = table.find("source")) outer.source = source;
        for (const auto& field : table.entries_at("defines", most_defines)) {
            if (!is_name(field.key))
                field.fail(fmt::format("\"{}\" cannot name a macro; use letters, digits and _",
                                       field.key));
            std::erase_if(outer.macros,
                          [&](const MacroEntry& macro) { return macro.name == field.key; });
            outer.macros.push_back({field.key, reading_.names.read(field, may_read)});
        }
        return outer;
    }

    LaunchEntry read_launch(const Field& table) {
        auto& names = reading_.names;
        const auto steps = table.list_at("step", most_launch_entries);
        if (steps.empty()) {
            table.allow({"kernel", "args", "groups", "global", "local", "when", "repeat", "source",
                         "defines", "step", "offset", "driver_local", "shared"});
        } else {
            table.allow({"when", "repeat", "source", "defines", "step"});
        }
        LaunchEntry launch{.repeat = names.read_at(table, "repeat", with_config)};
        const unsigned may_read = with_config | (launch.repeat ? of_pass : 0U);
        const auto inherited = inherit(top_, table, may_read);
        launch.when = names.read_at(table, "when", steps.empty() ? may_read : with_config);
        if (steps.empty()) {
            launch.steps.push_back(read_step(table, inherited, may_read));
            if (launch.when && (names.kinds_read(launch.when->expr) & of_pass) != 0)
                launch.when.swap(launch.steps[0].when);
        }
        for (const auto& step : steps) {
            step.allow({"kernel", "args", "groups", "global", "local", "when", "source", "defines",
                        "offset", "driver_local", "shared"});
            launch.steps.push_back(read_step(step, inherit(inherited, step, may_read), may_read));
            launch.steps.back().when = names.read_at(step, "when", may_read);
        }
        return launch;
    }

    StepEntry read_step(const Field& table, Inherited inherited, unsigned may_read) {
        if (++steps_read_ > most_launch_entries) {
            throw SpecError(
                table.place,
                fmt::format("a Spec may have {} launches and steps", most_launch_entries), "limit");
        }
        const auto& kernel = table.at("kernel", "\"my_kernel\"");
        StepEntry step{
            .kernel = kernel.text(),
            .place = table.place,
            .source = source_of(inherited.source != nullptr
                                    ? *inherited.source
                                    : reading_.root.at("source", "\"my_kernel.cl\"")),
            .macros = std::move(inherited.macros),
        };
        const auto name = reading_.body.language == Language::cuda
                              ? read_cuda_kernel(reading_, kernel, step, may_read)
                              : step.kernel;
        require_kernel(kernel, name, reading_.body.sources[step.source]);
        require_language_for(reading_.body, table, Language::opencl, {"offset", "driver_local"});
        require_language_for(reading_.body, table, Language::cuda, {"shared"});
        step.shared = reading_.names.read_at(table, "shared", may_read);
        note_overrides(step);
        read_launch_arguments(reading_, table, step, may_read);
        read_shape(table, step, may_read);
        return step;
    }

    std::size_t source_of(const Field& field) {
        std::vector<std::string> keys;
        for (const auto& path : field.list()) keys.push_back(file_key("", path.text()));
        auto& sources = reading_.body.sources;
        const auto [known, is_new] = source_places_.emplace(keys, sources.size());
        if (!is_new) return known->second;
        sources.push_back(at_place(field.place, [&] {
            return read_source(reading_.files, keys, folders_, reading_.body.language);
        }));
        joined_bytes_ += sources.back().text.size();
        if (joined_bytes_ > most_joined_bytes) {
            throw SpecError(field.place,
                            fmt::format("with their includes the sources are over {} MiB",
                                        most_joined_bytes >> 20),
                            "limit");
        }
        return known->second;
    }

    static void require_kernel(const Field& field, const std::string& name,
                               const KernelSource& source) {
        // A macro may paste a kernel's name together.
        if (is_name(name) &&
            (source.names.contains(name) || source.text.find("##") != std::string::npos))
            return;
        std::vector<std::string> known;
        known.reserve(source.kernels.size());
        for (const auto& kernel : source.kernels) known.push_back(kernel.name);
        field.fail(fmt::format("the source has no kernel \"{}\"{}", field.text(),
                               suggest(field.text(), known)));
    }

    void note_overrides(const StepEntry& step) {
        std::set<std::string> defined;
        for (const auto& macro : step.macros) defined.insert(macro.name);
        for (const auto& own : find_overrides(reading_.body.sources[step.source], defined)) {
            if (own.takes_arguments) {
                throw SpecError(own.place,
                                fmt::format("this macro takes arguments, so it cannot give "
                                            "way to the Spec's {}; rename one of them",
                                            own.name));
            }
            if (override_places_.insert(own.place).second)
                reading_.spec.overrides.push_back({own.name, own.place});
        }
    }

    void read_shape(const Field& table, StepEntry& step, unsigned may_read) {
        const auto* groups = table.find("groups");
        const auto* local = table.find("local");
        if (groups != nullptr && table.find("global") != nullptr)
            groups->fail("a launch has groups or global, not both");
        if (groups != nullptr && local == nullptr)
            groups->fail(
                "groups needs local, as in local = [\"tpb\"]; global lets the driver choose");
        const auto& extent = groups != nullptr ? *groups : table.at("global", "[\"n\"]");
        const auto dimensions = extent.list().size();
        if (dimensions < 1 || dimensions > 3)
            extent.fail(fmt::format("{} takes 1 to 3 dimensions, not {}", extent.key, dimensions));
        step.in_groups = groups != nullptr;
        for (const auto& size : extent.list())
            step.extent.push_back(reading_.names.read(size, may_read));
        step.local = read_sides(local, extent, may_read);
        step.offset = read_sides(table.find("offset"), extent, may_read);
        const auto* driver_local = table.find("driver_local");
        step.driver_local = driver_local != nullptr && driver_local->flag();
        if (step.driver_local && groups != nullptr)
            driver_local->fail("driver_local needs global, since groups of no size cover nothing");
        if (step.driver_local && local == nullptr)
            driver_local->fail(
                "driver_local needs local, as in local = [\"tpb\"], where tpb may be 0");
    }

    /// A list with an entry for each dimension of `extent`, if there is one.
    std::vector<Formula> read_sides(const Field* list, const Field& extent, unsigned may_read) {
        std::vector<Formula> sides;
        if (list == nullptr) return sides;
        if (list->list().size() != extent.list().size()) {
            list->fail(fmt::format("{} needs as many dimensions as {}: {}, not {}", list->key,
                                   extent.key, extent.list().size(), list->list().size()));
        }
        for (const auto& side : list->list()) sides.push_back(reading_.names.read(side, may_read));
        return sides;
    }

    SpecReading& reading_;
    Inherited top_;
    std::vector<std::string> folders_;
    std::map<std::vector<std::string>, std::size_t> source_places_;
    std::set<std::string> override_places_;
    std::size_t steps_read_ = 0;
    std::size_t joined_bytes_ = 0;
};

}  // namespace

void read_launch_tables(SpecReading& reading) {
    for (const auto& option : reading.root.list_at("options", most_options))
        read_option(reading, option);
    LaunchReader reader(reading);
    reading.body.launches = reader.read_all("launch");
    reading.spec.warning = override_warning(reading.spec.overrides);
    reading.body.setups = reader.read_all("setup");
    reading.body.references = reader.read_all("reference");
    if (reading.body.launches.empty())
        reading.root.fail("the Spec has no [[launch]]; add one, with kernel, args and global");
    require_language_for(reading.body, reading.root, Language::opencl, {"samplers"});
    require_symbols(reading);
}

}  // namespace ktune
