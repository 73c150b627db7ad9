#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "clients/c/resolver.hpp"

struct ktune_client {
    std::shared_ptr<ktune::Resolver> resolver;
    std::string error;
};

/// A prepared look-up, with every Answer that it has given: a caller may still be reading any.
struct ktune_query {
    ktune_query(std::shared_ptr<ktune::Resolver> resolver, ktune::Json params);

    /// One whose input was bad, and which always gives `refusal`.
    explicit ktune_query(ktune_answer refusal);

    ktune_query(const ktune_query&) = delete;
    ktune_query& operator=(const ktune_query&) = delete;
    ~ktune_query();

    [[nodiscard]] const ktune_answer* get() {
        if (resolver_) {
            if (provisional_) resolver_->poll();
            if (generation_ != resolver_->generation()) ask_again();
        }
        return answer_;
    }

private:
    /// A list that grows by one atomic store, so that it is whole in a child of fork.
    struct Kept {
        ktune_answer answer;
        const Kept* earlier;
    };

    void ask_again();
    [[nodiscard]] const ktune_answer* keep(ktune_answer answer);

    std::shared_ptr<ktune::Resolver> resolver_;
    ktune::Json params_;
    std::atomic<std::uint64_t> generation_ = 0;
    std::atomic<bool> provisional_ = false;
    std::atomic<const ktune_answer*> answer_ = nullptr;
    std::atomic<const Kept*> kept_ = nullptr;
};
