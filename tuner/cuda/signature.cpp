#include "tuner/cuda/signature.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "tuner/base/by_kind.hpp"
#include "tuner/base/error.hpp"

namespace ktune {
namespace {

/// A Spec's word for a C++ type. CUDA's vectors of three are structs.
std::optional<Type> type_spelled(std::string name) {
    constexpr auto renamed =
        std::to_array<std::pair<std::string_view, std::string_view>>({{" const", ""},
                                                                      {" volatile", ""},
                                                                      {"__nv_bfloat16", "bfloat16"},
                                                                      {"__half", "half"},
                                                                      {"long long", "long"},
                                                                      {"longlong", "long"},
                                                                      {"unsigned ", "u"},
                                                                      {"signed ", ""},
                                                                      {"bool", "uchar"}});
    for (const auto& [old, word] : renamed) {
        if (const auto at = name.find(old); at != std::string::npos)
            name.replace(at, old.size(), word);
    }
    const auto type = find_type(name);
    return type && type->lanes != 3 && type->lanes <= 4 ? type : std::nullopt;
}

bool is_floating(const Type& type) {
    return type.kind == Type::Kind::floating;
}

/// Whole numbers may stand for any bits, and a kernel may read vectors from an array of lanes.
bool suits_pointer(const Type& buffer, const CudaParameter& parameter) {
    const bool is_bytes = buffer.lane_bytes == 1;
    return parameter.is_pointer && (!parameter.type || !is_floating(*parameter.type) || is_bytes ||
                                    parameter.type->lane() == buffer.lane());
}

bool suits_value(const Type& value, const CudaParameter& parameter) {
    if (value.size_bytes() != parameter.size_bytes || parameter.is_pointer) return false;
    if (!parameter.type || value.layout) return true;
    const bool any_floats = is_floating(value) || is_floating(*parameter.type);
    return any_floats ? value == *parameter.type : value.lanes == parameter.type->lanes;
}

/// What the argument is, if it does not suit.
std::string misfit_of(const Plan& plan, const LaunchArgument& argument,
                      const CudaParameter& parameter) {
    const auto value = [&](const std::string& what, const Type& type) {
        return suits_value(type, parameter) ? ""
                                            : fmt::format("{} of type {} ({} bytes)", what,
                                                          to_text(type), type.size_bytes());
    };
    return by_kind(
        argument,
        [&](const BufferArgument& given) {
            const auto& buffer = plan.buffers.at(given.index);
            return suits_pointer(buffer.type, parameter)
                       ? ""
                       : fmt::format("{}, a buffer of {}", buffer.name, to_text(buffer.type));
        },
        [&](const ScalarArgument& given) {
            const auto& scalar = plan.scalars.at(given.index);
            return value(scalar.name + ", a scalar", scalar.type);
        },
        [&](const ConstantArgument& constant) { return value("a value", constant.type); },
        [&](const NullArgument&) { return std::string(parameter.is_pointer ? "" : "null"); },
        [](const LocalArgument&) { return std::string("local memory"); },
        [](const SamplerArgument&) { return std::string("a sampler"); });
}

}  // namespace

std::string signature_name(const std::string& kernel) {
    return fmt::format("&ktune_facts<ktune_signature<decltype({})>::ktune_type>", kernel);
}

std::vector<CudaParameter> read_signature(const std::string& lowered) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(lowered.c_str(), nullptr, nullptr, nullptr), std::free);
    if (!demangled) throw Error("cannot read the kernel's signature from " + lowered);
    constexpr std::string_view opening = "ktune_parameter<";
    const std::string text = demangled.get();
    std::vector<CudaParameter> parameters;
    for (auto start = text.find(opening); start != std::string::npos;) {
        start += opening.size();
        const auto next = text.find(opening, start);
        const auto end = text.find_last_of("0123456789", next);
        const auto comma = text.rfind(", ", end);
        auto& parameter = parameters.emplace_back();
        parameter.spelling = text.substr(start, comma - start);
        parameter.size_bytes = std::stoul(text.substr(comma + 2, end - comma - 1));
        auto held = parameter.spelling;
        // `float (*) [16]` points to rows.
        parameter.is_pointer = held.ends_with('*') || held.find("(*)") != std::string::npos;
        if (held.ends_with('*')) held.pop_back();
        parameter.type = type_spelled(held);
        start = next;
    }
    return parameters;
}

void require_signature(const Plan& plan, const Launch& launch,
                       const std::map<std::string, std::string>& lowered) {
    const auto parameters = read_signature(lowered.at(signature_name(launch.kernel)));
    const auto declared = [&] {
        std::string list;
        for (const auto& parameter : parameters)
            list += (list.empty() ? "" : ", ") + parameter.spelling;
        return fmt::format("the kernel is {}({})", launch.kernel, list);
    };
    if (parameters.size() != launch.arguments.size()) {
        throw Error(fmt::format("{}, so `args` needs {}, not {}", declared(), parameters.size(),
                                launch.arguments.size()));
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const auto& parameter = parameters[i];
        const auto given = misfit_of(plan, launch.arguments[i], parameter);
        if (given.empty()) continue;
        throw Error(fmt::format(
            "{}, so argument {} takes {}{}, but `args` gives it {}", declared(), i + 1,
            parameter.spelling,
            parameter.is_pointer ? "" : fmt::format(" ({} bytes)", parameter.size_bytes), given));
    }
}

}  // namespace ktune
