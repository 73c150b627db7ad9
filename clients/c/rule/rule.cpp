#include "clients/c/rule/rule.hpp"

#include <nlohmann/json.hpp>

#include "clients/c/rule/local_plan.hpp"
#include "service/answers/read_target.hpp"
#include "service/facts/facts.hpp"
#include "service/facts/seal.hpp"
#include "tuner/base/hash.hpp"

namespace ktune {
namespace {

std::shared_ptr<const Spec> spec_asked(service::Facts* facts,
                                       const service::RequestFields& params) {
    if (const auto path = params.text("path"))
        return std::make_shared<const Spec>(load_spec(*path));
    if (facts == nullptr) throw InputError("it holds no Specs", "unknown_kernel");
    return read_kernel(facts->about(params), params)->spec();
}

}  // namespace

bool is_sealed_by(std::string_view lines, std::string_view seal) {
    return seal == service::seal_of(lines);
}

bool has_hash(std::string_view bytes, std::string_view hash) {
    return content_hash(bytes) == hash;
}

LocalRule::LocalRule(std::string_view facts) {
    try {
        if (!facts.empty()) facts_ = std::make_shared<service::Facts>(facts);
    } catch (const std::exception&) {
        // The snapshot's own lines serve.
    }
}

std::vector<std::string> LocalRule::kernels() const {
    return facts_ ? facts_->names() : std::vector<std::string>{};
}

std::optional<Json> LocalRule::get(const Json& params) {
    if (!facts_) return std::nullopt;
    const service::RequestFields fields(params);
    try {
        const auto& known = facts_->about(fields);
        if (!read_kernel(known, fields)->is_readable()) return std::nullopt;
        return read_target(known, fields).answer(known).json();
    } catch (const service::DamagedFacts&) {
        return std::nullopt;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

Json LocalRule::call(std::string_view method, const Json& params) {
    const service::RequestFields fields(params);
    if (method == "plan") return local_plan(*spec_asked(facts(), fields), fields);
    if (method == "source") return spec_asked(facts(), fields)->files;
    throw InputError("libktune has no method \"" + std::string(method) + '"', "unknown_method");
}

}  // namespace ktune
