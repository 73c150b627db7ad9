#include "tuner/trial/script/host_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "tuner/base/json/text.hpp"
#include "tuner/plan/json.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/plan/npy_dtype.hpp"
#include "tuner/trial/comparison.hpp"
#include "tuner/trial/struct_fields.hpp"

namespace ktune {

std::map<std::string, std::string> script_texts();

namespace {

/// For starting Python and for moving arrays, which are no part of the script's time.
constexpr double script_transfer_limit_s = 60;

/// A short `--timeout` is meant for kernels, and would not let a script import its libraries.
constexpr double least_script_limit_s = 5;

/// How runner.py is told of the first `size` elements of a buffer.
Json array_form(Buffer buffer, std::int64_t size) {
    if (size != buffer.size) buffer.image.reset();
    buffer.size = size;
    return {{"name", buffer.name},
            {"dtype", npy_descr(buffer.type)},
            {"shape", npy_shape(buffer)},
            {"bfloat16", buffer.type.bfloat}};
}

/// The script must give at least `least` elements.
Json wanted_form(const Buffer& buffer, std::int64_t least) {
    auto form = array_form(buffer, buffer.size);
    const bool may_have_holes = buffer.role == Role::out && !buffer.clear && !buffer.type.layout;
    form["hole"] =
        may_have_holes ? Json(poison_bits(Poison::first, buffer.type.lane_bytes)) : Json();
    form["least"] = least;
    form["image"] = buffer.image.has_value();
    form["three_lanes"] = buffer.type.lanes == 3 && !buffer.type.layout;
    return form;
}

Json scalar_form(const Scalar& scalar) {
    auto form = array_form({.name = scalar.name, .type = scalar.type}, 1);
    form["shape"].erase(0);
    if (scalar.type.layout && !has_fields(scalar.type)) form["shape"].push_back(scalar.type.lanes);
    return form;
}

/// What Python has printed, without the frames of runner.py.
std::string script_output(const std::string& printed) {
    std::istringstream lines(printed);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (!line.empty() && !line.starts_with("  File \"<string>\"")) text += line + '\n';
    }
    return text;
}

}  // namespace

std::unique_ptr<HostScript> HostScript::start(const Spec& spec, const Problem& problem,
                                              const Plan& plan, const ScriptSettings& settings) {
    if (spec.host.empty()) return nullptr;
    return std::make_unique<HostScript>(spec, problem, plan, settings);
}

HostScript::HostScript(const Spec& spec, const Problem& problem, const Plan& plan,
                       ScriptSettings settings)
    : name_(spec.host),
      problem_(problem),
      buffers_(plan.buffers),
      scalars_(plan.scalars),
      settings_(std::move(settings)) {
    settings_.limit_s = std::clamp(settings_.limit_s, least_script_limit_s, 1e6);
    if (!spec.python.empty()) settings_.python = spec.python;
    const auto python_advice =
        fmt::format("set `python` in {} to a Python 3 that has NumPy",
                    spec.python.empty() ? "the daemon's settings (ktuned.toml)" : "the Spec");
    Json greeting;
    try {
        process_.emplace(settings_.python, script_texts().at("script/runner.py"));
        process_->allow(script_transfer_limit_s);
        greeting = Json::parse(process_->receive_line());
    } catch (const PythonLost& lost) {
        throw ScriptError(fmt::format("{} needs Python, but {} {}; {}\n{}", name_, settings_.python,
                                      lost.what(), python_advice, lost.printed));
    } catch (const Error& error) {
        throw ScriptError(
            fmt::format("{} needs Python: {}; {}", name_, error.what(), python_advice));
    }
    if (const std::string fault = greeting.at("numpy_fault"); !fault.empty()) {
        throw ScriptError(fmt::format(
            "{0} needs NumPy, which {1} lacks; run `{1} -m pip install numpy`, or {2}\n{3}", name_,
            greeting.at("python").get<std::string>(), python_advice, fault));
    }
    const Json script{{"name", name_}, {"text", spec.files.texts.at(name_)}, {"problem", problem}};
    call("load", script, {}).at("functions").get_to(functions_);
}

Fixture HostScript::with_inputs(HostScript* script, Fixture fixture, const Inputs& kept) {
    if (script == nullptr || !script->has("inputs")) return fixture;
    auto wanted = Json::array();
    for (const auto& buffer : script->buffers_) {
        if (is_input(buffer.role)) wanted.push_back(wanted_form(buffer, buffer.size));
    }
    std::map<std::size_t, ScriptArray> made;
    script->call("inputs", {{"wanted", wanted}}, {}, &made);
    for (auto& entry : made) {
        if (kept.contains(script->buffers_[entry.first].name)) continue;
        fixture.fills[entry.first] =
            [given = std::move(entry.second.content)](std::span<std::byte> content) {
                std::ranges::copy(given, content.begin());
            };
    }
    return fixture;
}

std::map<std::size_t, ScriptArray> HostScript::reference(const HostData& data,
                                                         std::span<const Check> checks) {
    Json request{{"arrays", Json::array()}, {"wanted", Json::array()}};
    Parts parts;
    for (const auto& buffer : buffers_) {
        if (!is_input(buffer.role)) continue;
        request["arrays"].push_back(array_form(buffer, buffer.size));
        parts.emplace_back(data.buffers.at(buffer.name));
    }
    std::vector<std::vector<std::byte>> values;
    values.reserve(scalars_.size());
    for (const auto& scalar : scalars_) {
        request["arrays"].push_back(scalar_form(scalar));
        parts.emplace_back(values.emplace_back(to_bytes(scalar.type, scalar.lanes)));
    }
    for (const auto& check : whole_checks(checks, buffers_)) {
        // The zeros that fill a shorter array do not change a sum.
        const bool is_sum = check.compare == Check::Compare::sum;
        request["wanted"].push_back(wanted_form(buffers_[check.buffer], is_sum ? 1 : check.count));
    }
    std::map<std::size_t, ScriptArray> made;
    call("reference", std::move(request), parts, &made);
    return made;
}

std::optional<std::string> HostScript::check(std::size_t buffer, std::span<const std::byte> got,
                                             std::span<const std::byte> want, bool stand_in) {
    Parts parts{got};
    if (wants_sent_.insert(buffer).second) parts.push_back(want);
    auto forms = Json::array();
    for (const auto part : parts) {
        const auto size = part.size() / buffers_[buffer].type.size_bytes();
        forms.push_back(array_form(buffers_[buffer], static_cast<std::int64_t>(size)));
    }
    std::string reason =
        call("check", {{"arrays", forms}, {"stand_in", stand_in}}, parts)["reason"];
    if (reason.empty()) return std::nullopt;
    return reason;
}

Json HostScript::call(const std::string& function, Json request, const Parts& parts,
                      std::map<std::size_t, ScriptArray>* made) try {
    request["call"] = function;
    request["limit_s"] = settings_.limit_s;
    request.emplace("arrays", Json::array());
    const auto line = to_json_text(request) + '\n';
    process_->allow(settings_.limit_s + script_transfer_limit_s);
    process_->send(std::as_bytes(std::span(line)));
    for (const auto part : parts) process_->send(part);

    auto reply = Json::parse(process_->receive_line());
    if (reply.contains("error")) fail(function, reply["error"], reply.value("details", ""));
    if (made == nullptr) return reply;
    for (const auto& array : reply.at("arrays")) {
        const auto place = place_of(buffers_, array.at("name").get<std::string>()).value();
        auto& taken = (*made)[place];
        taken = {std::vector<std::byte>(buffers_[place].size_bytes()), array.at("masked")};
        process_->receive(taken.content);
    }
    return reply;
} catch (const PythonLost& lost) {
    // The runner's own timer prints this, and where the script stands, before it ends the process.
    const auto timer = lost.printed.rfind("Timeout (");
    if (!lost.timed_out && timer == std::string::npos)
        fail(function, fmt::format("fails: Python {}", lost.what()), script_output(lost.printed));
    const auto stack = lost.printed.find('\n', timer);
    fail(function,
         fmt::format("has not ended after {:g} s; a longer --timeout allows more",
                     settings_.limit_s),
         script_output(lost.printed.substr(stack == std::string::npos ? 0 : stack)));
}

void HostScript::fail(const std::string& function, const std::string& cause,
                      const std::string& details) const {
    auto message = function == "load"
                       ? fmt::format("{} {}", name_, cause)
                       : fmt::format("{}: {}{}{} {}", name_, function,
                                     problem_.empty() ? "" : " at ", to_text(problem_), cause);
    message += '\n' + details;
    message.erase(message.find_last_not_of('\n') + 1);
    throw ScriptError(message);
}

}  // namespace ktune
