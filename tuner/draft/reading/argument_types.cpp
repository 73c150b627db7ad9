#include "tuner/draft/reading/argument_types.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "tuner/base/error.hpp"
#include "tuner/expr/expr.hpp"
#include "tuner/plan/struct_layout.hpp"

namespace ktune {
namespace {

/// Types are told apart by the built-ins of GNU C, which the drivers' compilers share.
class TypeLearner {
public:
    TypeLearner(const std::string& source, const Outline& outline, const Compiler& compiler,
                TypedArguments& learnt)
        : source_(source), outline_(outline), compiler_(compiler), learnt_(learnt) {
        if (outline.language == Language::cuda) {
            define_cuda_tests();
            return;
        }
        std::vector<std::string> plain{"half"};
        std::vector<std::string> halves;
        std::vector<std::string> doubles;
        for (const std::string lanes : {"", "2", "3", "4", "8", "16"}) {
            for (const auto* lane :
                 {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"})
                plain.push_back(lane + lanes);
            halves.push_back("half" + lanes);
            doubles.push_back("double" + lanes);
        }
        plain.emplace_back("signed char");
        for (const auto& declared : outline.structs) plain.push_back(declared.first);
        source_ += fmt::format("\n#define ktune_plain(T) {}\n", tests_for(plain));
        for (const auto& [bits, names] : {std::pair{16, halves}, std::pair{64, doubles}}) {
            source_ += fmt::format(
                "#ifdef cl_khr_fp{0}\n#pragma OPENCL EXTENSION cl_khr_fp{0} : enable\n"
                "#define ktune_fp{0}(T) {1}\n#else\n#define ktune_fp{0}(T)\n#endif\n",
                bits, tests_for(names));
        }
    }

    /// One for each of `spellings`, which are types in C. Nothing if the compiler refuses one.
    std::optional<std::vector<Type>> learn(const std::vector<std::string>& spellings) {
        std::vector<std::string> questions;
        for (const auto& spelling : spellings) add_questions(questions, spelling);
        const auto reply = compiler_(source_, questions);
        if (reply.contains("log")) return std::nullopt;
        const std::vector<std::size_t> numbers = reply.at("numbers");
        std::vector<Type> types;
        types.reserve(spellings.size());
        for (auto answer = numbers.begin(); answer != numbers.end();)
            types.push_back(take_type(answer));
        return types;
    }

private:
    using Answer = std::vector<std::size_t>::const_iterator;

    void define_cuda_tests() {
        std::vector<std::string> names{"signed char",        "bool",          "long long",
                                       "unsigned long long", "__half",        "__half2",
                                       "__nv_bfloat16",      "__nv_bfloat162"};
        for (const std::string lanes : {"", "2", "3", "4"}) {
            for (const auto* lane : {"char", "uchar", "short", "ushort", "int", "uint", "long",
                                     "ulong", "float", "double"})
                names.push_back(lane + lanes);
        }
        for (const auto& declared : outline_.structs) names.push_back(declared.first);
        source_ += fmt::format(
            "\n#define ktune_plain(T) {}\n#define ktune_fp16(T)\n#define ktune_fp64(T)\n",
            tests_for(names));
    }

    /// The start of an expression that gives the place of `T` among the candidates.
    std::string tests_for(const std::vector<std::string>& names) {
        static const std::map<std::string, std::string> spec_words{{"signed char", "char"},
                                                                   {"bool", "uchar"},
                                                                   {"long long", "long"},
                                                                   {"unsigned long long", "ulong"},
                                                                   {"__half", "half"},
                                                                   {"__half2", "half2"},
                                                                   {"__nv_bfloat16", "bfloat16"},
                                                                   {"__nv_bfloat162", "bfloat162"}};
        std::string text;
        for (const auto& name : names) {
            text += fmt::format("__builtin_types_compatible_p(T, {}) ? {} : ", name,
                                candidates_.size());
            candidates_.push_back(spec_words.contains(name) ? spec_words.at(name) : name);
        }
        return text;
    }

    static void add_questions(std::vector<std::string>& questions, const std::string& spelling) {
        for (const auto* form : {"ktune_plain({0}) ktune_fp16({0}) ktune_fp64({0}) 0",
                                 "sizeof({0})", "__alignof__({0})"})
            questions.push_back(fmt::format(fmt::runtime(form), spelling));
    }

    Type take_type(Answer& answer) {
        const auto name = candidates_.at(*answer++);
        const auto size_bytes = *answer++;
        const auto align_bytes = *answer++;
        if (const auto type = find_type(name)) return *type;
        if (!structs_.contains(name) && !name.empty()) {
            if (const auto type = learn_struct(name, size_bytes, align_bytes))
                structs_[name] = *type;
        }
        return structs_.contains(name) ? structs_.at(name) : raw_bytes_type(size_bytes);
    }

    /// Nothing unless the members' types are known, and lie where a Spec's struct would put them.
    std::optional<Type> learn_struct(const std::string& spelling, std::size_t size_bytes,
                                     std::size_t align_bytes) {
        const auto& members = outline_.structs.at(spelling);
        if (members.empty() || size_bytes > most_struct_bytes) return std::nullopt;
        std::vector<std::string> questions;
        for (const auto& member : members) {
            questions.push_back(fmt::format("__builtin_offsetof({}, {})", spelling, member.name));
            auto item = fmt::format("(({}*)0)->{}", spelling, member.name);
            for (std::size_t rank = 0; rank < member.rank; ++rank, item += "[0]")
                questions.push_back(fmt::format("sizeof({0}) / sizeof({0}[0])", item));
            add_questions(questions, fmt::format("__typeof__({})", item));
        }
        const auto reply = compiler_(source_, questions);
        if (reply.contains("log")) return std::nullopt;
        const std::vector<std::size_t> numbers = reply.at("numbers");
        auto answer = numbers.begin();
        std::vector<StructField> fields;
        std::vector<std::string> lines;
        for (const auto& member : members) {
            StructField field{.name = member.name, .offset_bytes = *answer++};
            while (field.shape.size() < member.rank) field.shape.push_back(*answer++);
            field.type = take_type(answer);
            if ((field.type.layout && !has_fields(field.type)) || field.items() == 0)
                return std::nullopt;
            lines.push_back(to_text(field.type) + ' ' + field.name);
            for (const auto length : field.shape) lines.back() += fmt::format("[{}]", length);
            fields.push_back(field);
        }
        auto name = spelling.substr(spelling.find(' ') + 1);
        while (!is_name(name) || name == "bytes" || learnt_.struct_names.contains(name))
            name += '_';
        for (const bool packed : {false, true}) {
            const auto layout = lay_out(name, fields, packed, align_bytes);
            if (layout.size_bytes != size_bytes ||
                !std::ranges::equal(layout.fields, fields, {}, &StructField::offset_bytes,
                                    &StructField::offset_bytes))
                continue;
            TomlValue entry{{"fields", lines}};
            if (packed) entry["packed"] = true;
            if (lay_out(name, fields, packed).align_bytes < align_bytes)
                entry["align"] = align_bytes;
            learnt_.structs.set(name, entry.size() == 1 ? entry["fields"] : entry);
            learnt_.struct_names.insert(name);
            return struct_type(layout);
        }
        return std::nullopt;
    }

    std::string source_;
    const Outline& outline_;
    const Compiler& compiler_;
    TypedArguments& learnt_;
    std::vector<std::string> candidates_{""};
    std::map<std::string, Type> structs_;
};

TypedArgument reported_argument(const Json& reported) {
    TypedArgument argument{.name = reported.at("name"),
                           .spelling = reported.at("type"),
                           .is_constant = reported.at("space") == "constant",
                           .read_only = reported.at("read_only"),
                           .write_only = reported.at("write_only")};
    auto& spelling = argument.spelling;
    if (spelling == "image1d_t" || spelling == "image2d_t" || spelling == "image3d_t") {
        argument.kind = TypedArgument::Kind::image;
        argument.image_dimensions = spelling[5] - '0';
    } else if (spelling == "sampler_t") {
        argument.kind = TypedArgument::Kind::sampler;
    } else if (reported.at("has_access") || spelling == "queue_t") {
        throw InputError(
            fmt::format("the argument {} is a pipe, a queue or an image of a kind that "
                        "a Spec cannot describe ({}); tune the kernel with a Study",
                        argument.name, spelling));
    } else if (reported.at("space") != "private") {
        argument.kind = reported.at("space") == "local" ? TypedArgument::Kind::local
                                                        : TypedArgument::Kind::pointer;
        spelling.erase(spelling.find_last_not_of(" *") + 1);
        // A typedef may hold the star.
        if (reported.at("type") == spelling) spelling = fmt::format("__typeof__(*({})0)", spelling);
    }
    return argument;
}

}  // namespace

TypedArguments learn_arguments(const Json& kernel, const std::string& source,
                               const Outline& outline, const Compiler& compiler) {
    TypedArguments learnt;
    std::vector<std::string> unknown;
    for (const auto& reported : kernel.at("arguments")) {
        auto& argument = learnt.list.emplace_back(reported_argument(reported));
        if (const auto type = find_type(argument.spelling)) {
            argument.type = *type;
        } else if (argument.kind != TypedArgument::Kind::image &&
                   argument.kind != TypedArgument::Kind::sampler) {
            argument.type = raw_bytes_type(1);
            if (argument.spelling != "void") unknown.push_back(argument.spelling);
        }
    }
    if (unknown.empty()) return learnt;
    const auto types = TypeLearner(source, outline, compiler, learnt).learn(unknown);
    for (auto& argument : learnt.list) {
        const std::size_t place = std::ranges::find(unknown, argument.spelling) - unknown.begin();
        if (types && place < unknown.size()) argument.type = types->at(place);
    }
    return learnt;
}

}  // namespace ktune
