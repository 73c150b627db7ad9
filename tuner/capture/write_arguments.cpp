#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <set>

#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/capture/captured.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/plan/image.hpp"
#include "tuner/plan/npy.hpp"

namespace ktune::capture {
namespace {

template <class Number>
Number number_at(const std::uint8_t* bytes) {
    Number number{};
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

/// The lane as a Spec would have it, or null where no such number has its very bits.
TomlValue lane_value(const Type& type, const std::uint8_t* lane) {
    if (type.kind == Type::Kind::floating) {
        if (type.lane_bytes == 2) return {};
        // A float is written with the fewest digits that still mean it.
        const bool is_float = type.lane_bytes == 4;
        const double number =
            is_float ? std::strtod(fmt::to_string(number_at<float>(lane)).c_str(), nullptr)
                     : number_at<double>(lane);
        const bool is_exact = !is_float || (static_cast<float>(number) == number_at<float>(lane) &&
                                            std::abs(number) <= std::numeric_limits<float>::max());
        return std::isfinite(number) && is_exact ? TomlValue(number) : TomlValue();
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, lane, type.lane_bytes);
    if (type.kind == Type::Kind::unsigned_integer) {
        return bits <= INT64_MAX ? TomlValue(bits) : TomlValue();
    }
    const auto unused = 64 - 8 * type.lane_bytes;
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

TomlValue scalar_table(const std::optional<Type>& type, const std::vector<std::uint8_t>& bytes) {
    if (type && type->size_bytes() == bytes.size()) {
        std::vector<TomlValue> lanes(type->lanes);
        for (std::size_t at = 0; at < lanes.size(); ++at) {
            lanes[at] = lane_value(*type, &bytes[at * type->lane_bytes]);
        }
        if (std::ranges::none_of(lanes, [](const auto& lane) { return lane.is_null(); })) {
            return {{"type", to_text(*type)},
                    {"value", lanes.size() == 1 ? lanes[0] : TomlValue(lanes)}};
        }
    }
    return {{"bytes", fmt::format("{:02x}", fmt::join(bytes, ""))}};
}

class ArgumentWriter {
public:
    ArgumentWriter(const Captured& captured, std::filesystem::path folder)
        : captured_(captured), folder_(std::move(folder)) {}

    ArgumentTables write() {
        const auto& arguments = captured_.record.arguments;
        for (std::size_t at = 0; at < arguments.size(); ++at) {
            const auto& parameters = captured_.parameters;
            tables_.args.push_back(add(arguments[at], parameters.empty()
                                                          ? Parameter{fmt::format("arg{}", at)}
                                                          : parameters[at]));
        }
        return tables_;
    }

private:
    /// The parameter's own name, unless that means something else in a Spec.
    std::string fresh_name(std::string name) {
        if (!is_name(name + '_')) name = "arg";
        name.resize(std::min<std::size_t>(name.size(), 64));
        while ((!is_name(name) && name != "in") || !taken_.insert(name).second) name += '_';
        return name;
    }

    std::string add(const Argument& argument, const Parameter& parameter) {
        switch (argument.kind) {
            case Argument::Kind::room:
                return parameter.is_buffer ? "null" : fmt::format("local({})", argument.size_bytes);
            case Argument::Kind::memory:
                return add_memory(argument.memory, parameter);
            case Argument::Kind::sampler:
                return add_to(tables_.samplers, parameter,
                              {{"address", argument.sampler.address},
                               {"filter", argument.sampler.filter},
                               {"normalized", argument.sampler.normalized}});
            case Argument::Kind::value:
                break;
        }
        if (!parameter.is_buffer) {
            return add_to(tables_.scalars, parameter, scalar_table(parameter.type, argument.bytes));
        }
        if (argument.bytes == std::vector<std::uint8_t>(argument.bytes.size())) return "null";
        throw Error(
            fmt::format("its argument {} is memory that an extension made", parameter.name));
    }

    std::string add_to(TomlWriter& table, const Parameter& parameter, const TomlValue& value) {
        auto name = fresh_name(parameter.name);
        table.set(name, value);
        return name;
    }

    std::string add_memory(std::size_t index, const Parameter& parameter) {
        if (memory_names_.contains(index)) return memory_names_.at(index);
        const auto& memory = captured_.record.memories.at(index);
        Buffer buffer{.name = fresh_name(parameter.name)};
        // A kernel may leave borders and padding unwritten, so no buffer is plain `out`.
        TomlValue table{{"role", memory.changed ? "inout" : "in"}};
        if (memory.image.empty()) {
            // The fourth lane of a type of three is the program's memory too.
            buffer.type = parameter.type.value_or(parse_type("uchar"));
            if (buffer.type.lanes == 3) buffer.type.lanes = 4;
            if (memory.size_bytes % buffer.type.size_bytes() != 0)
                buffer.type = parse_type("uchar");
            table["type"] = to_text(buffer.type);
            table["size"] = memory.size_bytes / buffer.type.size_bytes();
        } else {
            buffer.type = pixel_type(memory.channels, memory.channel_type);
            buffer.image = {
                {memory.image.begin(), memory.image.end()}, memory.channels, memory.channel_type};
            table["image"] = memory.image;
            table["channels"] = memory.channels;
            table["type"] = memory.channel_type;
        }
        buffer.size = memory.size_bytes / buffer.type.size_bytes();
        table["file"] = convert(fmt::format("{}.before", index), buffer, ".npy");
        if (memory.changed) {
            table["expect"] = convert(fmt::format("{}.after", index), buffer, ".expected.npy");
            table["compare"] = "bytes";
        }
        tables_.buffers.set(buffer.name, table);
        return memory_names_[index] = buffer.name;
    }

    /// The layer's file goes at once, so that the data is never on the disk twice over.
    std::string convert(const std::string& raw, const Buffer& buffer, const std::string& ending) {
        const auto content = read_regular_file(captured_.data / raw, buffer.size_bytes());
        std::filesystem::remove(captured_.data / raw);
        write_npy(folder_ / (buffer.name + ending), buffer, std::as_bytes(std::span(content)));
        return buffer.name + ending;
    }

    const Captured& captured_;
    std::filesystem::path folder_;
    ArgumentTables tables_;
    std::map<std::size_t, std::string> memory_names_;
    std::set<std::string> taken_{
        "i", "pass", "null", local_params[0], local_params[1], local_params[2]};
};

}  // namespace

ArgumentTables write_arguments(const Captured& captured, const std::filesystem::path& folder) {
    return ArgumentWriter(captured, folder).write();
}

}  // namespace ktune::capture
