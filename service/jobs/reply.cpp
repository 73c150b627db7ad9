#include "service/jobs/reply.hpp"

#include <new>
#include <nlohmann/json.hpp>

#include "tuner/spec/spec.hpp"

namespace ktune::service {

void Reply::result(const Json& result) const {
    send("result", to_json_text(result));
}

void Reply::result_text(const std::string& json) const {
    send("result", json);
}

void Reply::error(const Json& error) const {
    send("error", to_json_text(error));
}

void Reply::progress(const Json& job) const {
    if (const auto peer = peer_.lock()) {
        peer->send_notification(
            to_line({{"jsonrpc", "2.0"}, {"method", "progress"}, {"params", job}}));
    }
}

void Reply::send(const char* field, const std::string& json) const {
    const auto peer = peer_.lock();
    if (!peer || !expected()) return;
    std::string line;
    line.reserve(id_.size() + json.size() + 40);
    line.append(R"({"jsonrpc":"2.0","id":)").append(id_);
    line.append(",\"").append(field).append("\":").append(json).append("}\n");
    peer->send_reply(std::move(line));
}

Json describe_error(const std::exception& error) {
    auto code = ErrorCode::failed;
    std::string message = error.what();
    Json data{{"kind", "failed"}};
    if (const auto* rpc = dynamic_cast<const RpcError*>(&error)) {
        code = rpc->code;
        data["kind"] = rpc->kind;
    } else if (const auto* ours = dynamic_cast<const Error*>(&error)) {
        if (dynamic_cast<const InputError*>(ours) != nullptr) code = ErrorCode::bad_input;
        data["kind"] = ours->kind();
    } else if (dynamic_cast<const Json::parse_error*>(&error) != nullptr) {
        // Requests and imported files have been parsed by now, so this text came from the database.
        message =
            "a result in the database is damaged; `ktune doctor` names its kernel, and the fix";
        data["kind"] = "storage";
    } else if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
        message = "the daemon has run out of memory";
    } else if (dynamic_cast<const Json::exception*>(&error) != nullptr) {
        code = ErrorCode::bad_input;
        data["kind"] = "bad_input";
    }
    if (const auto* missing = dynamic_cast<const MissingFile*>(&error)) {
        data["path"] = missing->path;
        data["is_data"] = missing->is_data;
    }
    return {{"code", code}, {"message", message}, {"data", data}};
}

}  // namespace ktune::service
