#include "tuner/spec/spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "tuner/base/hash.hpp"
#include "tuner/spec/tables/reading.hpp"

namespace ktune {
namespace {

constexpr std::size_t longest_spec_name = 100;
constexpr std::size_t most_usual_problems = 64;
constexpr std::size_t most_metrics = 64;
constexpr int most_samples = 100'000;

std::string read_spec_name(const Field& field) {
    auto name = field.text();
    const auto is_allowed = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
    };
    if (name.empty() || name.size() > longest_spec_name || !std::ranges::all_of(name, is_allowed) ||
        name.starts_with('-') || name.starts_with('.') || name.ends_with(".toml")) {
        field.fail(fmt::format(
            "a name is a word of up to {} letters, digits and \"_-.\", such as \"my_kernel\"",
            longest_spec_name));
    }
    return name;
}

void read_constraints(SpecReading& reading) {
    std::set<std::string> fingerprints;
    for (const auto& field : reading.root.list_at("constraints", most_constraints)) {
        const auto formula = reading.names.read(field, with_config);
        reading.body.book.add(
            {.text = fmt::format("the constraint \"{}\"", formula.text), .test = formula.expr});
        fingerprints.insert(content_hash(formula.expr.fingerprint()));
    }
    ContentHash hash;
    for (const auto& fingerprint : fingerprints) hash.add(fingerprint);
    reading.spec.constraints_hash = hash.text();
}

void read_usual(const Field& root, Spec& spec) {
    for (const auto& table : root.list_at("usual", most_usual_problems)) {
        auto& problem = spec.usual.emplace_back();
        for (const auto& entry : table.entries()) problem[entry.key] = entry.value();
        at_place(table.place, [&] { return canonical_problem(spec, problem); });
    }
}

std::string read_host(const Field& field, FileSet& files) {
    auto key = file_key("", field.text());
    at_place(field.place, [&] { return &files.required_text(key); });
    return key;
}

int read_samples(const Field& field) {
    const auto& count = field.value();
    if (!count.is_integer() || count.integer() < 1 || count.integer() > most_samples)
        field.fail(fmt::format("samples takes a whole number from 1 to {}", most_samples));
    return static_cast<int>(count.integer());
}

Spec read_spec(FileSet& files) {
    const auto main = files.read().main;
    const auto* text = files.text(main);
    if (text == nullptr)
        throw InputError(fmt::format("the Spec's files lack {} itself", main), "bad_spec");
    const auto root = parse_toml(*text, main);
    root.allow({"name",    "description", "source",  "include", "options",  "constraints",
                "usual",   "check",       "cache",   "problem", "params",   "let",
                "defines", "scalars",     "buffers", "structs", "samplers", "setup",
                "launch",  "reference",   "metrics", "host",    "any_size", "language",
                "python",  "samples"});

    const auto body = std::make_shared<SpecBody>();
    Spec spec{.name = read_spec_name(root.at("name", "\"my_kernel\"")), .body = body};
    if (const auto* description = root.find("description")) spec.description = description->text();
    if (const auto* check = root.find("check")) spec.check = check->flag();
    if (const auto* any_size = root.find("any_size")) spec.any_size = any_size->flag();
    if (const auto* cache = root.find("cache"))
        spec.cold_cache = cache->one_of({"warm", "cold"}) == 1;
    if (const auto* host = root.find("host")) spec.host = read_host(*host, files);
    if (const auto* python = root.find("python")) spec.python = python->text();
    if (const auto* samples = root.find("samples")) spec.samples = read_samples(*samples);

    spec.language = body->language = read_language(root);
    body->structs = read_structs_table(root, spec.language);
    SpecNames names(root, *body);
    SpecReading reading{root, files, names, spec, *body};
    read_problem_table(reading);
    read_params_table(reading);
    read_constraints(reading);
    read_samplers_table(reading);
    read_scalars_table(reading);
    read_buffers_table(reading);
    read_launch_tables(reading);
    add_implied_conditions(reading);
    for (const auto& metric : root.entries_at("metrics", most_metrics)) {
        body->metrics.emplace_back(metric.key, names.read(metric, with_config));
    }
    static_cast<void>(canonical_problem(spec, {}));
    read_usual(root, spec);

    if (spec.check && std::ranges::none_of(body->buffers, is_output, &BufferEntry::role)) {
        const auto* buffers = root.find("buffers");
        (buffers == nullptr ? root : *buffers)
            .fail(
                "no buffer has the role out or inout, so nothing could be checked; give one that "
                "role, or put check = false at the top");
    }
    spec.files = files.read();
    spec.id = files_hash(spec.files);
    spec.hash = kernel_hash(spec);
    return spec;
}

}  // namespace

Spec load_spec(const std::filesystem::path& path) {
    FileSet files(path);
    return read_spec(files);
}

Spec parse_spec(const SpecFiles& files, const std::set<std::string>* absent) {
    FileSet given(files, absent);
    return read_spec(given);
}

}  // namespace ktune
