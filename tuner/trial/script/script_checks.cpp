#include "tuner/trial/script/script_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "tuner/base/hash.hpp"
#include "tuner/trial/stand_ins.hpp"

namespace ktune {
namespace {

std::size_t compared_bytes(const ExpectedOutput& output, const Check& check) {
    return check.count * output.buffer.type.size_bytes();
}

std::optional<Fault> judge_by_script(HostScript& script, const ExpectedOutput& output,
                                     const HostBytes& got) {
    const auto buffer = output.check.buffer;
    const auto want =
        output.values->map(script.knows_want(buffer) ? 0 : compared_bytes(output, output.check));
    const auto reason = script.check(buffer, got.bytes(), want.bytes(), false);
    if (!reason) return std::nullopt;
    // The same reason may be given for quite different outputs.
    const std::string_view content(reinterpret_cast<const char*>(got.bytes().data()),
                                   got.bytes().size());
    return Fault{fmt::format("the host script's check refuses {}: {}", output.buffer.name, *reason),
                 content_hash(content)};
}

}  // namespace

void consult_script(HostScript& script, Expectation& expectation, Workspace& workspace,
                    const Problem& problem) {
    if (script.has("reference") && !expectation.is_complete()) {
        std::vector<Check> checks;
        checks.reserve(expectation.outputs().size());
        for (const auto& output : expectation.outputs()) checks.push_back(output.check);
        for (const auto& made : script.reference(workspace.copy_to_host(problem).data, checks)) {
            const auto fill = [&](std::span<std::byte> content) {
                std::ranges::copy(made.second.content, content.begin());
            };
            expectation.take_file(made.first, fill, made.second.holes);
        }
    }
    if (!script.has("check")) return;
    expectation.leave_outputs_to([&](const ExpectedOutput& output, const Check& check) {
        const auto& memory = workspace.buffers()[check.buffer].memory();
        return judge_by_script(script, output, memory.map(compared_bytes(output, check)));
    });
}

std::string script_blind_spot(HostScript& script, const Expectation& expectation,
                              const Workspace& workspace) {
    for (const auto& output : expectation.outputs()) {
        if (output.check.count <= few_values) continue;
        const auto buffer = output.check.buffer;
        const auto want = output.values->map(compared_bytes(output, output.check));
        const bool is_inout = output.buffer.role == Role::inout;
        std::vector<std::byte> idle(want.bytes().size());
        if (is_inout) workspace.original(buffer).read(0, idle);
        if (std::ranges::equal(idle, want.bytes()) ||
            script.check(buffer, idle, want.bytes(), true))
            continue;
        return fmt::format(
            "the host script's check would pass {} as {}. Make it compare `got` with "
            "`want`, or more strictly",
            is_inout ? "the first contents" : "zeros", output.buffer.name);
    }
    return {};
}

}  // namespace ktune
