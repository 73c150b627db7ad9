#include "clients/c/query.hpp"

ktune_query::ktune_query(std::shared_ptr<ktune::Resolver> resolver, ktune::Json params)
    : resolver_(std::move(resolver)), params_(std::move(params)) {}

ktune_query::ktune_query(ktune_answer refusal) {
    answer_ = keep(std::move(refusal));
}

ktune_query::~ktune_query() {
    for (const auto* kept = kept_.load(); kept != nullptr;) {
        delete std::exchange(kept, kept->earlier);
    }
}

void ktune_query::ask_again() {
    const auto held = resolver_->lock();
    if (generation_ == resolver_->generation()) return;
    auto resolved = resolver_->resolve(params_);
    answer_ = keep(std::move(resolved.answer));
    provisional_ = resolved.provisional;
    generation_ = resolved.generation;
}

const ktune_answer* ktune_query::keep(ktune_answer answer) {
    for (const auto* kept = kept_.load(); kept != nullptr; kept = kept->earlier) {
        if (kept->answer.json == answer.json && kept->answer.error == answer.error &&
            kept->answer.warning == answer.warning) {
            return &kept->answer;
        }
    }
    kept_ = new Kept{std::move(answer), kept_};
    return &kept_.load()->answer;
}
