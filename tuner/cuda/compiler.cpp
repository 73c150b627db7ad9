#include "tuner/cuda/compiler.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "tuner/base/text.hpp"
#include "tuner/cuda/devices.hpp"
#include "tuner/cuda/signature.hpp"
#include "tuner/trial/backend.hpp"

namespace ktune {
namespace {

/// Of nvrtcResult.
constexpr int nvrtc_invalid_option = 5;
constexpr int nvrtc_refuses_source = 6;

/// The file in which NVRTC places the errors of a name.
constexpr std::string_view name_file = "__nv_name_map(";

/// Begins a cached log. A Cubin begins with a number.
constexpr char failure_mark = '!';

bool has_part(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string to_cached(const Cubin& cubin) {
    auto text = fmt::format("{}\n", cubin.lowered.size());
    for (const auto& [name, lowered] : cubin.lowered)
        text += fmt::format("{}\n{}\n", name, lowered);
    return text + cubin.image;
}

Cubin from_cached(const std::string& text) {
    if (text[0] == failure_mark) throw BuildError(text.substr(1));
    std::istringstream stream(text);
    std::string line;
    std::getline(stream, line);
    Cubin cubin;
    for (int left = std::stoi(line); left > 0 && std::getline(stream, line); --left)
        std::getline(stream, cubin.lowered[line]);
    cubin.image = text.substr(stream.tellg());
    return cubin;
}

/// The log from its first error on, since warnings would push that out of sight.
std::string from_first_error(const std::string& log) {
    const auto error =
        std::min({log.find(": error"), log.find("ptxas error"), log.find("catastrophic error")});
    auto rest = error == std::string::npos ? log : log.substr(log.rfind('\n', error) + 1);
    return rest.erase(rest.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
}

/// Leaves out what the log says of the names that ktune has made up.
std::string explained(const std::string& log, const Program& program) {
    if (has_part(log, "cannot open source file") || has_part(log, "could not open source file"))
        return log + "\nThe toolkit's headers may be missing; see `ktune doctor`.";
    if (!log.starts_with(name_file)) return log.substr(0, log.find(name_file));
    const auto start = log.find(": ") + 2;
    return fmt::format(
        "{} {}\nThe Spec names {}. A name needs its namespace, a template its arguments, and a "
        "kernel cannot be overloaded.",
        log.substr(0, start - 1), log.substr(start, log.find('\n') - start),
        fmt::join(program.names, " and "));
}

}  // namespace

CudaCompiler::CudaCompiler(const Device& device, ProgramCache cache)
    : nvrtc_(nvrtc_of(device)), arch_(device.extensions.at(0)), cache_(std::move(cache)) {}

std::vector<std::string> CudaCompiler::options_for(const Program& program) const {
    // A source that was written for NVRTC may leave its functions unmarked.
    std::vector<std::string> options{"-default-device"};
    // NVRTC's own cache would only repeat ours, and it starts the driver.
    if (std::pair(nvrtc_.major, nvrtc_.minor) >= std::pair(12, 9))
        options.emplace_back("--no-cache");
    bool has_arch = false;
    bool awaits_value = false;
    std::istringstream words(program.options);
    for (std::string word; words >> std::quoted(word);) {
        if (std::exchange(awaits_value, false)) {
            options.back() += word;
            continue;
        }
        // NVRTC always optimizes, and refuses to be told to.
        if (word == "-O2" || word == "-O3" || word == "-default-device") continue;
        // What follows the source to read its signatures needs C++14.
        if (word == "-std=c++11" || word == "--std=c++11") word = "--std=c++14";
        has_arch |= word.starts_with("-arch") || word.starts_with("--gpu-architecture");
        awaits_value = word == "-D" || word == "-U";
        options.push_back(word);
    }
    if (!has_arch) options.push_back("-arch=" + arch_);
    for (const auto& folder : nvrtc_.includes) options.push_back("-I" + folder.string());
    return options;
}

Cubin CudaCompiler::compile(const Program& program, const std::vector<std::string>& names) const {
    const auto require = [&](int code) {
        if (code != 0) throw Error(fmt::format("{} failed with error {}", nvrtc_.title(), code));
    };
    const auto source = program.source + signature_templates;
    void* unit = nullptr;
    require(nvrtc_.create(&unit, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
    const std::unique_ptr<void*, int (*)(void**)> owner(&unit, nvrtc_.destroy.function);
    const auto read = [&](const auto& size_of, const auto& content_of) {
        std::size_t size = 0;
        require(size_of(unit, &size));
        std::string content(size, '\0');
        if (size > 0) require(content_of(unit, content.data()));
        return content;
    };

    for (const auto& name : names) require(nvrtc_.add_name(unit, name.c_str()));
    const auto options = options_for(program);
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    if (const int code = nvrtc_.compile(unit, static_cast<int>(words.size()), words.data())) {
        const auto log = from_first_error(read(nvrtc_.log_size, nvrtc_.log));
        if (code == nvrtc_refuses_source || code == nvrtc_invalid_option) throw BuildError(log);
        throw Error(fmt::format("{} failed with error {}: {}", nvrtc_.title(), code, log));
    }
    Cubin cubin{.image = read(nvrtc_.cubin_size, nvrtc_.cubin)};
    if (cubin.image.empty()) {
        throw BuildError(
            fmt::format("the options `{}` give no machine code; name a real "
                        "architecture, as in -arch={}, or none",
                        program.options, arch_));
    }
    for (const auto& name : names) {
        const char* lowered = nullptr;
        require(nvrtc_.lowered_name(unit, name.c_str(), &lowered));
        cubin.lowered[name] = lowered;
    }
    return cubin;
}

/// A param may decide whether a variable is declared, and only the compiler can tell.
Cubin CudaCompiler::compile_with_present_symbols(const Program& program) const {
    auto names = program.names;
    for (const auto& name : program.names) {
        if (!name.starts_with('&')) names.push_back(signature_name(name));
    }
    std::vector<std::string> absent;
    while (true) {
        try {
            auto cubin = compile(program, names);
            for (const auto& name : absent) {
                // One of that name in another namespace would go without its content.
                const auto word = name.substr(name.find_last_of("&:") + 1);
                if (has_part(cubin.image, fmt::format("{}{}E{}", word.size(), word, '\0')) ||
                    has_part(cubin.image, '\0' + word + '\0')) {
                    throw BuildError(
                        fmt::format("the variable {} is in another namespace than "
                                    "the symbol \"{}\" says",
                                    word, name.substr(1)));
                }
                cubin.lowered[name] = "";
            }
            return cubin;
        } catch (const BuildError& error) {
            const std::string log = error.what();
            const auto missed = std::ranges::find_if(names, [&](const std::string& name) {
                return name.starts_with('&') && has_part(log, "nv_mangled_name " + name + '\n');
            });
            if (!log.starts_with(name_file) || missed == names.end() || has_part(log, "ambiguous"))
                throw BuildError(explained(log, program));
            absent.push_back(*missed);
            names.erase(missed);
        }
    }
}

std::vector<std::size_t> CudaCompiler::evaluate(const std::string& source,
                                                const std::vector<std::string>& numbers) const {
    // Each stands where a signature has a parameter's size.
    std::string list;
    for (const auto& number : numbers)
        list += fmt::format("{}ktune_parameter<char, ({})>", list.empty() ? "" : ", ", number);
    const auto name = fmt::format("&ktune_facts<ktune_list<{}>>", list);
    std::vector<std::size_t> values;
    values.reserve(numbers.size());
    for (const auto& read : read_signature(compile({source}, {name}).lowered.at(name)))
        values.push_back(read.size_bytes);
    return values;
}

Cubin CudaCompiler::build(const Program& program) const {
    // The library's size tells apart two releases of one version.
    std::error_code ignored;
    const auto key = fmt::format(
        "{}\n{}\n{}\n{}\n{}{}", nvrtc_.title(), std::filesystem::file_size(nvrtc_.path, ignored),
        fmt::join(options_for(program), " "), fmt::join(program.names, ";"), program.source,
        signature_templates);
    if (const auto cached = cache_.load(key); !cached.empty()) return from_cached(cached);
    try {
        auto cubin = compile_with_present_symbols(program);
        cache_.store(key, to_cached(cubin));
        return cubin;
    } catch (const BuildError& error) {
        // The assembler refuses at the end of a whole build, which the Trial need not repeat.
        if (std::string_view(error.what()).starts_with("ptxas error"))
            cache_.store(key, failure_mark + std::string(error.what()));
        throw;
    }
}

nlohmann::json built_programs(const CudaCompiler& compiler, const Plan& plan) {
    auto built = nlohmann::json::array();
    for (std::size_t place = 0; place < plan.programs.size(); ++place) {
        const auto cubin = compiler.build(plan.programs[place]);
        for (const auto& launch : plan.launches) {
            if (launch.program == place) require_signature(plan, launch, cubin.lowered);
        }
        nlohmann::json lowered;
        for (const auto& name : plan.programs[place].names) lowered[name] = cubin.lowered.at(name);
        built.push_back({{"cubin", to_base64(cubin.image)}, {"lowered", lowered}});
    }
    return built;
}

}  // namespace ktune
