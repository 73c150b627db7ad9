#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/protocol/messages.hpp"

/// An Answer, with each param ready in every form that the C interface gives.
struct ktune_answer {
    struct Param {
        std::string name;
        std::string text;
        std::optional<std::int64_t> integer;
        std::optional<double> number;
    };

    std::vector<Param> params;
    std::string source;
    double time_us = 0;
    std::string json;
    std::string warning;
    std::string error;
    std::string error_kind;
};

namespace ktune {

inline constexpr const char* no_answer_json = R"({"config":{},"source":"default"})";

/// From the protocol's form. Throws for anything else.
[[nodiscard]] ktune_answer read_answer(const Json& answer);

/// The Answer that leaves every param to the caller.
[[nodiscard]] ktune_answer no_answer(std::string kind, std::string error);

/// Whether `a` is to be served rather than `b`.
[[nodiscard]] bool goes_before(const ktune_answer& a, const ktune_answer& b);

/// Whether it is `pinned` or `tuned`, so that no other daemon need be asked.
[[nodiscard]] bool is_hit(const ktune_answer& answer);

/// `tuned: tpb=256 vpt=8`, or the error.
[[nodiscard]] std::string summary(const ktune_answer& answer);

/// A string without its quotes, and anything else as JSON.
[[nodiscard]] std::string bare_text(const Json& value);

/// An integer, or a float that is one.
[[nodiscard]] std::optional<std::int64_t> whole_number(const Json& value);

}  // namespace ktune
