#include "service/server/request.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "service/methods/methods.hpp"
#include "tuner/base/json/outline.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune::service {

struct Method {
    enum Trait { quick = 1, changes_state = 2, uses_devices = 4 };

    std::string_view name;
    void (*run)(const Call&);
    int traits = 0;
};

namespace {

using enum Method::Trait;

constexpr std::array methods{
    Method{"get", get_method, quick | uses_devices},
    Method{"hello", hello_method, quick},
    Method{"plan", plan_method, uses_devices},
    Method{"devices", devices_method, uses_devices},
    Method{"kernels", kernels_method},
    Method{"list", list_method, uses_devices},
    Method{"show", show_method, uses_devices},
    Method{"status", status_method},
    Method{"source", source_method},
    Method{"jobs", jobs_method, quick},
    Method{"watch", watch_method, quick},
    Method{"register", register_method, changes_state},
    Method{"upload", upload_method, changes_state},
    Method{"import", import_method, changes_state},
    Method{"export", export_method, uses_devices},
    Method{"bundle", bundle_method, uses_devices},
    Method{"tune", tune_method, changes_state | uses_devices},
    Method{"retune", retune_method, changes_state | uses_devices},
    Method{"cancel", cancel_method, changes_state},
    Method{"pause", pause_method, quick | changes_state},
    Method{"resume", resume_method, quick | changes_state},
    Method{"pin", pin_method, changes_state | uses_devices},
    Method{"forget", forget_method, changes_state | uses_devices},
    Method{"prune", prune_method, changes_state},
    Method{"examine", examine_method, changes_state},
    Method{"stop", stop_method, quick | changes_state},
    Method{"study.open", study_open_method, changes_state | uses_devices},
    Method{"study.ask", study_ask_method, changes_state},
    Method{"study.tell", study_tell_method, changes_state},
    Method{"study.close", study_close_method, changes_state},
};

constexpr std::size_t longest_request_id = 256;

constexpr std::size_t largest_request_tree_bytes = 96 << 20;

[[noreturn]] void refuse_request(const std::string& message) {
    throw RpcError(ErrorCode::invalid_request, "invalid_request", message);
}

/// Parses the line, but makes no value except the method's.
bool opens_study(std::string_view line) {
    using Event = Json::parse_event_t;
    const auto keep = [](int depth, Event event, const Json& parsed) {
        if (depth == 0) return event != Event::array_start;
        return depth == 1 && (event == Event::key ? parsed == "method" : event == Event::value);
    };
    const auto request = Json::parse(line, keep, false);
    return request.contains("method") && request.at("method") == "study.open";
}

/// Copying or printing a value recurses, and a value takes many times the memory of its text. So
/// both are limited before any value is made.
void require_modest(std::string_view line) {
    const auto outline = outline_json(line);
    if (outline.depth > max_request_depth) {
        throw InputError(fmt::format("a request may nest {} deep at most", max_request_depth),
                         "limit");
    }
    // A Study may list as many candidates as a request of the greatest length holds.
    if (outline.tree_bytes > largest_request_tree_bytes && !opens_study(line)) {
        throw InputError(
            "a request may hold about 3 million numbers, or a million lists, objects and strings",
            "limit");
    }
}

Json parse_request(std::string_view line) {
    require_modest(line);
    try {
        return Json::parse(line);
    } catch (const Json::exception& error) {
        throw RpcError(
            ErrorCode::parse_error, "parse_error",
            fmt::format("a request is one line of JSON: {:.300}", std::string(error.what())));
    }
}

/// An id as the reply gives it. A number that no integer holds is copied from the request, since
/// parsing has rounded it.
std::string id_text(const Json& id, std::string_view line) {
    if (id.is_number_unsigned()) return std::to_string(id.get<std::uint64_t>());
    constexpr std::string_view key = R"("id")";
    for (auto at = id.is_number_float() ? line.find(key) : line.npos; at != line.npos;
         at = line.find(key, at + 1)) {
        const auto start = std::min(line.find_first_not_of(" \t\r:", at + key.size()), line.size());
        const auto token =
            line.substr(start, line.find_first_not_of("+-.0123456789Ee", start) - start);
        if (Json::parse(token, nullptr, false) == id) return std::string(token);
    }
    return id.dump();
}

const Method& find_method(const std::string& name) {
    const auto* found = std::ranges::find(methods, name, &Method::name);
    if (found != methods.end()) return *found;
    std::vector<std::string> names;
    names.reserve(methods.size());
    for (const auto& method : methods) names.emplace_back(method.name);
    throw RpcError(ErrorCode::unknown_method, "unknown_method",
                   fmt::format("unknown method \"{:.100}\"{}", name, suggest(name, names)));
}

}  // namespace

Request::Request(std::string_view line, const std::shared_ptr<Peer>& peer) : reply_(peer, "null") {
    try {
        read(line, peer);
    } catch (const std::exception& error) {
        method_ = nullptr;
        content_ = std::make_unique<Json>(describe_error(error));
    }
}

Request::Request(Request&&) noexcept = default;
Request::~Request() = default;

void Request::read(std::string_view line, const std::shared_ptr<Peer>& peer) {
    auto message = parse_request(line);
    if (message.is_array())
        refuse_request(
            "batches are not served; send one request a line, without waiting for replies");
    if (!message.is_object()) refuse_request("a request is a JSON object");
    const auto id = message.find("id");
    const bool has_id = id != message.end();
    if (has_id) {
        auto text = id_text(*id, line);
        if (id->is_structured() || id->is_boolean() || text.size() > longest_request_id) {
            refuse_request("\"id\" must be a number or a short string");
        }
        reply_ = Reply(peer, std::move(text));
    }
    const auto version = message.find("jsonrpc");
    if (version == message.end() || !version->is_string() ||
        version->get_ref<std::string&>() != "2.0") {
        refuse_request(R"(a request needs "jsonrpc": "2.0")");
    }
    const auto name = message.find("method");
    if (name == message.end() || !name->is_string())
        refuse_request("a request needs a \"method\" string");
    auto& params = message["params"];
    if (!params.is_null() && !params.is_structured())
        refuse_request("\"params\" must be an object");
    if (!has_id) reply_ = Reply(peer, "");

    method_ = &find_method(name->get_ref<std::string&>());
    if ((method_->traits & changes_state) != 0 && !peer->trusted) {
        throw Error(
            fmt::format(
                "this daemon takes `{}` only from root, its own user and its trusted group; "
                "use a daemon of your own",
                method_->name),
            "forbidden");
    }
    if (params.is_null() || (params.is_array() && params.empty())) params = Json::object();
    if (!params.is_object()) RequestFields::refuse("params", "an object");
    content_ = std::make_unique<Json>(std::move(params));
}

bool Request::needs_devices() const {
    return (method_->traits & uses_devices) != 0;
}

bool Request::is_quick(const Service& service) const {
    if (method_ == nullptr) return true;
    return (method_->traits & quick) != 0 && (!needs_devices() || service.scanner.scanned());
}

bool Request::run(Service& service, const std::shared_ptr<Peer>& peer,
                  const std::function<bool()>& has_time) const {
    struct OutOfTime {};
    const Checkpoint checkpoint = [&] {
        if (!has_time()) throw OutOfTime{};
    };
    try {
        if (method_ == nullptr) {
            reply_.error(*content_);
        } else {
            if (needs_devices()) service.scanner.wait_for_first();
            method_->run({service, peer, RequestFields(*content_), reply_, checkpoint});
        }
    } catch (const OutOfTime&) {
        return false;
    } catch (const std::exception& error) {
        reply_.error(describe_error(error));
    }
    return true;
}

}  // namespace ktune::service
