// The look-up functions of ktune.h. No exception leaves them.

#include <cstdlib>
#include <cstring>

#include "clients/c/include/ktune.h"
#include "clients/c/query.hpp"
#include "clients/c/question.hpp"
#include "tuner/base/error.hpp"

namespace {

using ktune::Json;

template <class MakeParams>
ktune_query* prepare(ktune_client* client, const MakeParams& make_params) noexcept try {
    if (client == nullptr) return nullptr;
    try {
        return new ktune_query(client->resolver, make_params());
    } catch (const std::invalid_argument& error) {
        auto refusal = ktune::no_answer("bad_input", error.what());
        client->resolver->explain(ktune::summary(refusal));
        return new ktune_query(std::move(refusal));
    }
} catch (const std::exception&) {
    return nullptr;
}

template <class ReadSnapshot>
ktune_client* open_client(const ReadSnapshot& read_snapshot) noexcept try {
    auto options = ktune::options_from_environment(read_snapshot());
    const auto text = options.snapshot;
    return new ktune_client{
        std::make_shared<ktune::Resolver>(std::move(options)),
        text && !text->fault().empty() ? text->origin() + ": " + text->fault() : ""};
} catch (const std::exception&) {
    return nullptr;
}

Json error_reply(const char* message, const std::string& kind, bool is_input) {
    const auto code = is_input ? ktune::ErrorCode::bad_input : ktune::ErrorCode::failed;
    return {{"error", {{"code", code}, {"message", message}, {"data", {{"kind", kind}}}}}};
}

Json local_reply(ktune::Resolver& resolver, const char* method, const char* params) try {
    return {{"result", resolver.call(method, ktune::read_params(params, nullptr))}};
} catch (const ktune::InputError& error) {
    return error_reply(error.what(), error.kind(), true);
} catch (const ktune::Error& error) {
    return error_reply(error.what(), error.kind(), false);
} catch (const std::exception& error) {
    return error_reply(error.what(), "failed", false);
}

Json named_params(const char* kernel, const char* problem) {
    if (kernel == nullptr) throw std::invalid_argument("the kernel's name is null");
    Json params;
    params["kernel"] = kernel;
    params["problem"] = ktune::read_problem(problem == nullptr ? "" : problem);
    return params;
}

const ktune_answer::Param* find_param(const ktune_answer* answer, const char* name) {
    if (answer == nullptr || name == nullptr) return nullptr;
    for (const auto& param : answer->params) {
        if (std::strcmp(param.name.c_str(), name) == 0) return &param;
    }
    return nullptr;
}

const char* unless_empty(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

}  // namespace

const char* ktune_version() {
    return KTUNE_VERSION;
}

ktune_client* ktune_open() {
    return open_client([] { return nullptr; });
}

ktune_client* ktune_open_bundle(const char* path) {
    return open_client(
        [&] { return std::make_shared<const ktune::SnapshotText>(path == nullptr ? "" : path); });
}

ktune_client* ktune_open_bundle_memory(const void* content, size_t size) {
    return open_client([&] {
        return std::make_shared<const ktune::SnapshotText>(
            "the bundle in memory",
            content == nullptr ? "" : std::string(static_cast<const char*>(content), size));
    });
}

const char* ktune_client_error(const ktune_client* client) {
    return client == nullptr ? "a null handle" : unless_empty(client->error);
}

int ktune_is_frozen(const ktune_client* client) {
    return client != nullptr && client->resolver->options().snapshot ? 1 : 0;
}

void ktune_close(ktune_client* client) {
    delete client;
}

ktune_query* ktune_prepare(ktune_client* client, const char* kernel, const char* problem,
                           int device) {
    return prepare(client, [&] {
        auto params = named_params(kernel, problem);
        if (device != KTUNE_DEFAULT_DEVICE) params["device"] = device;
        return params;
    });
}

ktune_query* ktune_prepare_cl(ktune_client* client, const char* kernel, const char* problem,
                              _cl_device_id* device) {
    return prepare(client, [&] {
        auto params = named_params(kernel, problem);
        params["device"] = ktune::read_identity(device);
        return params;
    });
}

ktune_query* ktune_prepare_cuda(ktune_client* client, const char* kernel, const char* problem,
                                int device) {
    return prepare(client, [&] {
        auto params = named_params(kernel, problem);
        params["device"] = ktune::read_cuda_identity(device);
        return params;
    });
}

ktune_query* ktune_prepare_json(ktune_client* client, const char* params, _cl_device_id* device) {
    return prepare(client, [&] { return ktune::read_params(params, device); });
}

void ktune_query_free(ktune_query* query) {
    delete query;
}

const ktune_answer* ktune_get(ktune_query* query) try {
    return query == nullptr ? nullptr : query->get();
} catch (const std::exception&) {
    return nullptr;
}

int64_t ktune_int(const ktune_answer* answer, const char* param, int64_t fallback) {
    const auto* found = find_param(answer, param);
    return found == nullptr ? fallback : found->integer.value_or(fallback);
}

double ktune_double(const ktune_answer* answer, const char* param, double fallback) {
    const auto* found = find_param(answer, param);
    return found == nullptr ? fallback : found->number.value_or(fallback);
}

const char* ktune_text(const ktune_answer* answer, const char* param, const char* fallback) {
    const auto* found = find_param(answer, param);
    return found == nullptr ? fallback : found->text.c_str();
}

const char* ktune_param(const ktune_answer* answer, size_t index) {
    if (answer == nullptr || index >= answer->params.size()) return nullptr;
    return answer->params[index].name.c_str();
}

const char* ktune_source(const ktune_answer* answer) {
    return answer == nullptr ? "default" : answer->source.c_str();
}

double ktune_time_us(const ktune_answer* answer) {
    return answer == nullptr ? 0 : answer->time_us;
}

const char* ktune_json(const ktune_answer* answer) {
    return answer == nullptr ? ktune::no_answer_json : answer->json.c_str();
}

const char* ktune_warning(const ktune_answer* answer) {
    return answer == nullptr ? nullptr : unless_empty(answer->warning);
}

const char* ktune_error(const ktune_answer* answer) {
    return answer == nullptr ? "a null handle" : unless_empty(answer->error);
}

const char* ktune_error_kind(const ktune_answer* answer) {
    return answer == nullptr ? "bad_input" : unless_empty(answer->error_kind);
}

void ktune_each_kernel(ktune_client* client, const char* prefix,
                       void (*visit)(const char* kernel, void* context), void* context) try {
    if (client == nullptr || visit == nullptr) return;
    for (const auto& name : client->resolver->kernels(prefix == nullptr ? "" : prefix)) {
        visit(name.c_str(), context);
    }
} catch (const std::exception&) {
    return;
}

char* ktune_call(ktune_client* client, const char* method, const char* params) try {
    if (client == nullptr || method == nullptr) return nullptr;
    return strdup(ktune::to_json_text(local_reply(*client->resolver, method, params)).c_str());
} catch (const std::exception&) {
    return nullptr;
}

void ktune_reply_free(char* reply) {
    std::free(reply);
}
