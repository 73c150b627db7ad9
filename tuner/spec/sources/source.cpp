#include "tuner/spec/sources/source.hpp"

#include <fmt/core.h>
#include <span>

#include <algorithm>

#include "tuner/base/hash.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/sources/cuda_code.hpp"
#include "tuner/spec/sources/cuda_library.hpp"
#include "tuner/spec/sources/raw_string.hpp"

namespace ktune {
namespace {

constexpr std::size_t most_source_bytes = 16 << 20;
constexpr std::size_t deepest_condition = 64;

/// The name of the test that `#if 0` makes. It is never defined.
constexpr const char* never_defined = "0";

MacroTest read_macro_test(std::vector<std::string_view> words) {
    std::erase_if(words, [](auto word) { return word == "(" || word == ")"; });
    if (words.size() == 3 && words[1] != "if") return {std::string(words[2]), words[1] == "ifdef"};
    if (words.size() == 3 && words[2] == never_defined) return {never_defined};
    if (words.size() == 4 && words[2] == "defined") return {std::string(words[3])};
    if (words.size() >= 5 && words[2] == "!" && words[3] == "defined" &&
        std::ranges::count(words, "|") == 0) {
        return {std::string(words[4]), false};
    }
    return {};
}

/// Whether a bracket follows the name of a `#define` with no space between.
bool takes_arguments(const std::vector<std::string_view>& words) {
    return words.size() > 3 && words[3] == "(" &&
           words[3].data() == words[2].data() + words[2].size();
}

class SourceJoiner {
public:
    SourceJoiner(FileSet& files, const std::vector<std::string>& folders, Language language)
        : files_(files), folders_(folders), is_cuda_(language == Language::cuda) {}

    void add_file(const std::string& key, const std::string& text) {
        // The compiler sees one file, so `#pragma once` becomes a guard.
        const auto hash = content_hash(text);
        const auto code = blank_comments(at_place(key, [&] { return unwrap_raw_strings(text); }));
        const auto start_of_file = source_.text.size();
        const auto earlier_macro_lines = source_.macro_lines.size();
        bool once = false;
        bool has_includes = false;
        identity_.add(hash);
        read_bytes_ += text.size();
        open_.push_back(key);
        mark_line(1);
        std::size_t line = 1;
        for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
            end = logical_line_end(code, start);
            const auto bare = std::string_view(code).substr(start, end - start);
            const auto words = code_tokens(bare);
            const auto directive = words.size() >= 2 && words[0] == "#" ? words[1] : "";
            const auto place = directive.empty() ? "" : fmt::format("{}:{}", key, line);
            line += std::ranges::count(bare, '\n') + 1;
            for (const auto word : words) source_.names.emplace(word);

            const bool says_once = directive == "pragma" && words.back() == "once";
            once |= says_once;
            if (directive == "include") {
                at_place(place, [&] { include(bare, place); });
                has_includes = true;
            } else if (!says_once) {
                const auto kept = bare.substr(0, bare.find_last_not_of(' ') + 1);
                if (!directive.empty()) note_macro_line(words, kept.size());
                append(kept);
            }
            if (directive.empty()) statements_.append(bare) += '\n';
            if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif")
                statements_ += "#\n";
            if (!directive.empty()) follow(words, place);
            // A `#line` in a branch that is skipped does not count, so each branch gets its own.
            const bool ends_branch =
                directive == "else" || directive == "elif" || directive == "endif";
            if (says_once || directive == "include" || (has_includes && ends_branch))
                mark_line(line);
        }
        open_.pop_back();
        if (once) {
            const auto guard = fmt::format("#ifndef ONCE_{0}\n#define ONCE_{0}\n", hash);
            source_.text.insert(start_of_file, guard);
            for (auto& moved : std::span(source_.macro_lines).subspan(earlier_macro_lines))
                moved.start += guard.size();
            source_.text += "#endif\n";
        }
    }

    KernelSource finish() {
        source_.identity = identity_.text();
        if (is_cuda_) {
            finish_cuda_source(source_);
        } else {
            source_.kernels = find_kernels(statements_);
        }
        return std::move(source_);
    }

private:
    void append(std::string_view line) {
        source_.text.append(line) += '\n';
        if (std::max(read_bytes_, source_.text.size()) > most_source_bytes) {
            throw InputError(
                fmt::format("with its includes the source is over {} MiB", most_source_bytes >> 20),
                "limit");
        }
    }

    /// Comes before the directive is appended.
    void note_macro_line(std::vector<std::string_view> words, std::size_t size) {
        using Kind = MacroLine::Kind;
        const auto note = [&](Kind kind, std::string_view name) {
            source_.macro_lines.push_back({kind, std::string(name), source_.text.size(), size});
        };
        if (words[1] == "define" && words.size() >= 3 && !takes_arguments(words))
            note(Kind::definition, words[2]);
        if (words[1] != "pragma") return;
        std::erase_if(words, [](auto word) { return word == "(" || word == ")"; });
        if (words.size() == 4 && words[2] == "unroll") note(Kind::unroll, words[3]);
    }

    void mark_line(std::size_t line) {
        auto name = open_.back();
        std::ranges::replace_if(
            name, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
        append(fmt::format("#line {} \"{}\"", line, name));
    }

    void include(std::string_view line, const std::string& place) {
        const auto open = line.find_first_of("\"<");
        const auto close =
            open == std::string_view::npos ? open : line.find_first_of("\">", open + 1);
        if (close == std::string_view::npos)
            throw InputError("#include takes a file's name in quotes, not a macro");
        const std::string name(line.substr(open + 1, close - open - 1));
        std::vector<std::string> folders{std::filesystem::path(open_.back()).parent_path(), ""};
        folders.insert(folders.end(), folders_.begin(), folders_.end());
        for (const auto& folder : folders) {
            const auto key = file_key(folder, name);
            const auto* text = files_.text(key);
            if (text == nullptr) continue;
            // A file that includes itself relies on its guard, and would add nothing.
            if (std::ranges::count(open_, key) == 0) add_file(key, *text);
            return;
        }
        if (const auto text = is_cuda_ ? cuda_include(name) : std::nullopt) {
            if (text->empty()) return;
            source_.macro_lines.push_back(
                {MacroLine::Kind::header, name, source_.text.size(), text->size()});
            return append(*text);
        }
        const auto message = fmt::format("cannot find \"{}\"; {}", name, missing_include_advice);
        if (tests_.empty()) throw SpecError(place, message);
        // Only the compiler knows whether this branch is taken.
        append("#error " + message);
    }

    void follow(const std::vector<std::string_view>& words, const std::string& place) {
        const auto directive = words[1];
        if (directive == "define" && words.size() >= 3) {
            const auto text =
                words.size() == 3 ? "" : std::string(words[3].begin(), words.back().end());
            source_.definitions.push_back(
                {std::string(words[2]), text, place, tests_, takes_arguments(words)});
        } else if (directive.starts_with("if")) {
            if (tests_.size() == deepest_condition)
                throw SpecError(place, "#if is nested too deeply", "limit");
            tests_.push_back(read_macro_test(words));
        } else if (!tests_.empty() && directive == "endif") {
            tests_.pop_back();
        } else if (!tests_.empty() && (directive == "else" || directive == "elif")) {
            tests_.back().defined = !tests_.back().defined;
        }
    }

    FileSet& files_;
    const std::vector<std::string>& folders_;
    bool is_cuda_;
    KernelSource source_;
    ContentHash identity_;
    std::string statements_;  ///< The code, with a bare `#` for each conditional directive.
    std::vector<std::string> open_;
    std::vector<MacroTest> tests_;
    std::size_t read_bytes_ = 0;
};

}  // namespace

KernelSource read_source(FileSet& files, const std::vector<std::string>& keys,
                         const std::vector<std::string>& folders, Language language) {
    SourceJoiner joiner(files, folders, language);
    for (const auto& key : keys) joiner.add_file(key, files.required_text(key));
    return joiner.finish();
}

std::vector<Definition> find_overrides(const KernelSource& source,
                                       const std::set<std::string>& macros) {
    const auto surely_fails = [&](const MacroTest& test) {
        if (macros.contains(test.name)) return !test.defined;
        // A driver may define a name with one of these beginnings, and a string param defines
        // names that begin with the param's name.
        const bool may_be_defined =
            test.name.empty() || test.name.starts_with('_') || test.name.starts_with("cl_") ||
            std::ranges::any_of(
                macros, [&](const auto& macro) { return test.name.starts_with(macro + '_'); }) ||
            std::ranges::count(source.definitions, test.name, &Definition::name) != 0;
        return test.defined && !may_be_defined;
    };
    std::vector<Definition> overrides;
    for (const auto& definition : source.definitions) {
        if (macros.contains(definition.name) &&
            std::ranges::none_of(definition.under, surely_fails))
            overrides.push_back(definition);
    }
    return overrides;
}

std::string with_macros(const KernelSource& source,
                        const std::map<std::string, std::string>& macros) {
    std::string defined;
    std::string undefined;
    for (const auto& [name, value] : macros) {
        // A driver may have a macro of the same name, as PoCL has for each built-in function.
        defined += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
        undefined += fmt::format("#undef {}\n", name);
    }
    auto text = source.prelude + defined;
    std::size_t copied = 0;
    for (const auto& line : source.macro_lines) {
        if (line.kind == MacroLine::Kind::header) {
            text.append(source.text, copied, line.start - copied) += undefined;
            text.append(source.text, line.start, line.size + 1) += defined;
            copied = line.start + line.size + 1;
            continue;
        }
        const auto macro = macros.find(line.name);
        const bool defines = line.kind == MacroLine::Kind::definition;
        if (macro == macros.end() || (!defines && macro->second != "0")) continue;
        text.append(source.text, copied, line.start - copied);
        // The definition is repeated and not dropped, since an `#undef` may stand before it.
        if (defines) text += fmt::format("#define {} {}", line.name, macro->second);
        const auto old = std::string_view(source.text).substr(line.start, line.size);
        text.append(std::ranges::count(old, '\n'), '\n');
        copied = line.start + line.size;
    }
    return text.append(source.text, copied);
}

}  // namespace ktune
