// The Study functions of ktune.h. No exception leaves them.

#include <cmath>
#include <deque>

#include "clients/c/include/ktune.h"
#include "clients/c/query.hpp"
#include "clients/c/question.hpp"

struct ktune_study {
    std::optional<ktune::Channel> channel;
    ktune::Json id;
    ktune::Json trial;  ///< The one that waits for its result, or null.
    std::deque<ktune_answer> configs;
    std::optional<ktune_answer> answer;  ///< Once it is closed.
    std::string error;
};

namespace {

using ktune::Json;

constexpr std::chrono::seconds study_patience(30);

/// The first daemon that answers in time and lets this user change its state.
ktune::Channel trusting_daemon(const ktune::ResolverOptions& options) {
    if (options.snapshot) {
        throw std::runtime_error(
            "a Study needs a daemon, but the client has a bundle or KTUNE_SNAPSHOT");
    }
    std::string causes;
    for (const auto& home : options.homes) {
        causes += "; " + home.socket.string() + ": ";
        try {
            const auto deadline = std::chrono::steady_clock::now() + options.timeout;
            ktune::Channel channel(home.socket, deadline);
            if (channel.call("hello", Json::object(), deadline).at("trusted")) return channel;
            causes += "it takes Studies from the group ktune alone";
        } catch (const std::system_error& error) {
            causes += error.code().message();
        }
    }
    throw std::runtime_error("a Study needs a daemon, which `ktune devices` starts" + causes);
}

Json study_call(ktune_study& study, std::string_view method, Json params = Json::object()) {
    if (!study.id.is_null()) params["study"] = study.id;
    return study.channel->call(method, params, std::chrono::steady_clock::now() + study_patience);
}

/// Runs `step` unless the Study has failed, and keeps what it throws as the Study's failure.
template <class Step>
void study_step(ktune_study* study, const Step& step) noexcept {
    if (study == nullptr || !study->error.empty()) return;
    try {
        step();
    } catch (const std::bad_alloc&) {
        study->error = "out of memory";  // Short enough to need none.
    } catch (const std::exception& error) {
        study->error = error.what();
    }
}

void tell_trial(ktune_study& study, Json result) {
    if (study.trial.is_null()) throw std::invalid_argument("no Config is waiting for its result");
    result["trial"] = std::exchange(study.trial, nullptr);
    study_call(study, "study.tell", std::move(result));
}

}  // namespace

ktune_study* ktune_study_open(ktune_client* client, const char* params, _cl_device_id* device) {
    auto* study = client == nullptr ? nullptr : new (std::nothrow) ktune_study;
    study_step(study, [&] {
        auto opening = ktune::read_params(params, device);
        study->channel = trusting_daemon(client->resolver->options());
        study->id = study_call(*study, "study.open", std::move(opening)).at("study");
    });
    return study;
}

const ktune_answer* ktune_study_ask(ktune_study* study) {
    const ktune_answer* config = nullptr;
    study_step(study, [&] {
        if (study->answer) return;
        const auto asked = study_call(*study, "study.ask");
        if (asked.value("done", false)) return;
        study->trial = asked.at("trial");
        config = &study->configs.emplace_back(ktune::read_answer(asked));
    });
    return config;
}

void ktune_study_tell(ktune_study* study, double time_us) {
    study_step(study, [&] {
        if (!std::isfinite(time_us)) throw std::invalid_argument("time_us is not a finite number");
        tell_trial(*study, {{"time_us", time_us}});
    });
}

void ktune_study_reject(ktune_study* study, const char* status, const char* evidence) {
    study_step(study, [&] {
        tell_trial(*study, {{"status", status == nullptr ? "wrong" : status},
                            {"evidence", evidence == nullptr ? "" : evidence}});
    });
}

const ktune_answer* ktune_study_close(ktune_study* study) {
    study_step(study, [&] {
        if (!study->answer) study->answer = ktune::read_answer(study_call(*study, "study.close"));
    });
    return study != nullptr && study->answer ? &*study->answer : nullptr;
}

const char* ktune_study_error(const ktune_study* study) {
    if (study == nullptr) return "a null handle";
    return study->error.empty() ? nullptr : study->error.c_str();
}

void ktune_study_free(ktune_study* study) {
    delete study;
}
