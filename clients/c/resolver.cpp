#include "clients/c/resolver.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "tuner/base/error.hpp"

namespace ktune {
namespace {

constexpr std::chrono::milliseconds poll_period(250);

/// Unlike the fine clock, this one is read without a system call on every clock source.
std::chrono::nanoseconds coarse_time() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

std::string variable(const char* name) {
    const char* value = secure_getenv(name);
    return value == nullptr ? "" : value;
}

}  // namespace

ResolverOptions options_from_environment(std::shared_ptr<const SnapshotText> snapshot) {
    ResolverOptions options{.homes = lookup_homes(), .snapshot = std::move(snapshot)};
    if (const auto path = variable("KTUNE_SNAPSHOT"); !options.snapshot && !path.empty()) {
        options.snapshot = std::make_shared<const SnapshotText>(path);
    }
    if (const long ms = std::strtol(variable("KTUNE_TIMEOUT_MS").c_str(), nullptr, 10); ms > 0) {
        options.timeout = std::chrono::milliseconds(std::min(ms, 3'600'000L));
    }
    const auto debug = variable("KTUNE_DEBUG");
    options.debug = !debug.empty() && debug != "0";
    return options;
}

Resolver::Session::Session(const ResolverOptions& options, const Session* parent)
    : process(getpid()),
      inherited(parent),
      first_generation(parent == nullptr ? 1 : parent->generation() + 1) {
    if (options.snapshot) {
        frozen.emplace(options.snapshot);
        return;
    }
    for (const auto& home : options.homes) {
        links.push_back(std::make_unique<Link>(home, options.timeout));
    }
}

Resolver::Resolver(ResolverOptions options) : options_(std::move(options)) {
    next_poll_ = coarse_time() + poll_period;
    session_ = new Session(options_, nullptr);
}

Resolver::~Resolver() {
    if (const auto* session = session_.load(); session->process == getpid()) delete session;
}

Resolver::Session& Resolver::own_session() {
    auto* session = session_.load();
    if (session->process == getpid()) return *session;
    auto fresh = std::make_unique<Session>(options_, session);
    return session_.compare_exchange_strong(session, fresh.get()) ? *fresh.release() : *session;
}

void Resolver::poll() {
    const auto now = coarse_time();
    if (now < next_poll_.load(std::memory_order_relaxed)) return;
    next_poll_ = now + poll_period;
    auto& session = own_session();
    if (const std::unique_lock held(session.mutex, std::try_to_lock); held) {
        for (const auto& link : session.links) link->poll();
    }
}

std::unique_lock<std::mutex> Resolver::lock() {
    return std::unique_lock(own_session().mutex);
}

Resolver::Resolved Resolver::resolve(const Json& params) {
    const auto& links = session_.load()->links;
    for (const auto& link : links) link->revive();
    Resolved best{.generation = generation()};
    if (auto& frozen = session_.load()->frozen) {
        best.answer = frozen->find(params);
        explain(params, frozen->text().origin(), best.answer);
        return best;
    }

    // With two daemons, a miss is tuned by one alone, and only if the other has no hit.
    std::optional<Json> unqueued;
    if (std::count_if(links.begin(), links.end(), [](auto& link) { return link->connected(); }) >
        1) {
        unqueued.emplace(params)["queue"] = false;
    }
    Link* tuner = nullptr;
    for (const auto& link : links) {
        auto answer = link->ask(unqueued ? *unqueued : params);
        explain(params, link->origin(), answer);
        if (tuner == nullptr && answer.error.empty() && link->connected()) tuner = link.get();
        best.provisional |= !link->current();
        if (link == links.front() || goes_before(answer, best.answer))
            best.answer = std::move(answer);
        if (is_hit(best.answer)) return best;
    }
    if (unqueued && tuner != nullptr) std::ignore = tuner->ask(params);
    return best;
}

Names Resolver::kernels(const std::string& prefix) {
    const auto held = lock();
    if (const auto& frozen = session_.load()->frozen) return frozen->kernels(prefix);
    Names names;
    for (const auto& link : session_.load()->links) {
        link->revive();
        names.merge(link->kernels(prefix));
    }
    return names;
}

Json Resolver::call(std::string_view method, const Json& params) {
    const auto held = lock();
    auto& frozen = session_.load()->frozen;
    if (!frozen) return LocalRule({}).call(method, params);
    try {
        return frozen->rule().call(method, params);
    } catch (const InputError& error) {
        if (error.kind() != "unknown_kernel") throw;
        const auto& text = frozen->text();
        const auto why = text.fault().empty() ? error.what() : text.fault();
        throw InputError(text.origin() + ": " + why, error.kind());
    }
}

void Resolver::explain(const std::string& line) const {
    if (options_.debug) std::fprintf(stderr, "ktune: %s\n", line.c_str());
}

void Resolver::explain(const Json& params, const std::filesystem::path& origin,
                       const ktune_answer& answer) const {
    if (!options_.debug) return;
    const auto line = to_json_text(params) + " -> " + summary(answer);
    explain(answer.error_kind == "unavailable" ? line : line + " (from " + origin.string() + ")");
}

}  // namespace ktune
