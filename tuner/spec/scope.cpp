#include "tuner/spec/scope.hpp"

#include <fmt/core.h>

#include <limits>

#include "tuner/spec/field.hpp"

namespace ktune {
namespace {

const Value& value_named(const Values& values, const std::string& name, std::string_view whole) {
    const auto found = values.find(name);
    if (found == values.end())
        throw InputError(fmt::format("the {} has no value for {}", whole, name));
    return found->second;
}

}  // namespace

SpecScope::SpecScope(std::shared_ptr<const SpecBody> body, std::vector<Value> values)
    : body_(std::move(body)), values_(std::move(values)), slots_(values_.size()) {
    for (std::size_t slot = 0; slot < values_.size(); ++slot) slots_[slot] = &values_[slot];
}

SpecScope::SpecScope(const Spec& spec)
    : SpecScope(spec.body, std::vector<Value>(spec.body->book.variables.size())) {}

SpecScope::SpecScope(const Spec& spec, const Problem& problem, const Device& device)
    : SpecScope(spec) {
    for (std::size_t key = 0; key < spec.problem.size(); ++key) {
        values_[body_->problem[key].slot] = value_named(problem, spec.problem[key].name, "Problem");
    }
    for (const auto& [slot, read, argument] : body_->device_variables)
        values_[slot] = read(device, argument);
}

SpecScope::SpecScope(const Spec& spec, const Problem& problem, const Device& device,
                     const Config& config)
    : SpecScope(spec, problem, device) {
    for (std::size_t slot = 0; slot < spec.params.size(); ++slot) {
        values_[slot] = value_named(config, spec.params[slot].name, "Config");
    }
}

Value SpecScope::value(const Formula& formula) const {
    return on_behalf_of(formula, [&] { return formula.expr.evaluate(slots_); });
}

double SpecScope::number(const Formula& formula) const {
    return on_behalf_of(formula, [&] { return formula.expr.evaluate(slots_).number(); });
}

Type SpecScope::type(const Formula& formula) const {
    const auto word = value(formula).text();
    if (const auto found = body_->structs.find(word);
        found != body_->structs.end() && formula.expr.reads().empty())
        return found->second;
    if (body_->language == Language::cuda && body_->structs.contains(word) && find_type(word))
        fail(formula,
             word + " is a struct in CUDA, which a choice cannot give; name it as the type");
    return on_behalf_of(formula, [&] { return parse_type(word); });
}

Type SpecScope::element_type(const BufferEntry& entry) const {
    if (entry.image.empty()) return type(entry.type);
    const auto word = value(entry.type).text();
    return on_behalf_of(entry.type, [&] { return pixel_type(entry.channels, word); });
}

std::int64_t SpecScope::count(const Formula& formula) const {
    const auto whole = formula.expr.integer(slots_);
    if (whole && *whole >= 0) return *whole;
    const auto result = value(formula);
    const bool was_divided = result.is_float() && formula.text.find('/') != std::string::npos;
    fail(formula, fmt::format("{} is not a whole number from 0{}", result.text(),
                              was_divided ? "; divide with // or ceil_div" : ""));
}

Buffer SpecScope::buffer(const BufferEntry& entry) const {
    Buffer buffer{entry.name, entry.role, element_type(entry), count(entry.size), entry.clear};
    buffer.symbol = entry.symbol;
    if (!entry.image.empty()) buffer.image = {{}, entry.channels, value(entry.type).text()};
    for (const auto& side : entry.image) {
        buffer.image->extent.push_back(count(side));
        if (buffer.image->extent.back() == 0)
            fail(side, "an image has at least one pixel each way");
    }
    if (buffer.size > std::numeric_limits<std::int64_t>::max() /
                          static_cast<std::int64_t>(buffer.type.size_bytes())) {
        throw InputError(
            fmt::format(
                "the buffer {} would hold {} values, which no device can; use smaller sizes",
                entry.name, buffer.size),
            "too_large");
    }
    return buffer;
}

void SpecScope::fail(const Formula& formula, const std::string& cause) const {
    Values read;
    for (const auto slot : formula.expr.reads()) read[body_->book.variables[slot]] = values_[slot];
    throw SpecError(formula.place,
                    fmt::format("in \"{}\"{}: {}", formula.text,
                                read.empty() ? "" : " with " + to_text(read), cause),
                    "bad_problem");
}

}  // namespace ktune
