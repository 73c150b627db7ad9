// libktune for C++17: owning handles over ktune.h, which says what a look-up guarantees.
//
//     ktune::Client client;
//     auto query = client.prepare("reduce", {{"n", n}, {"dtype", "float"}}, device);
//     int tpb = query.get().value("tpb", 128);
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iomanip>
#include <limits>
#include <locale>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ktune.h"

namespace ktune {
inline namespace v1 {
namespace detail {

/// The raw handle inside a Boost.Compute vector, or a Khronos or Boost.Compute wrapper.
template <class Object>
auto unwrap(const Object& object) -> decltype(object.get_buffer().get()) {
    return object.get_buffer().get();
}
template <class Object>
auto unwrap(const Object& object) -> decltype(object.get()) {
    return object.get();
}
template <class Raw>
Raw* unwrap(Raw* handle) {
    return handle;
}

/// Enables an overload for a `Raw*`, and for whatever wraps one.
template <class Object, class Raw>
using IfHandle = std::enable_if_t<
    std::is_same_v<std::decay_t<decltype(unwrap(std::declval<const Object&>()))>, Raw*>, int>;

inline std::string quote(std::string_view text) {
    std::string json = "\"";
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x20 || letter == '"' || letter == '\\') {
            json += {'\\', 'u', '0', '0', "01234567"[code / 16], "0123456789abcdef"[code % 16]};
        } else {
            json += letter;
        }
    }
    return json + '"';
}

/// The elements, each as `to_json` gives it, between two brackets.
template <class Elements, class ToJson>
std::string join(char open, const Elements& elements, const ToJson& to_json, char close) {
    std::string json(1, open);
    for (const auto& element : elements) json += (json.size() > 1 ? "," : "") + to_json(element);
    return json + close;
}

}  // namespace detail

/// A size, a choice, or a value of a param.
class Value {
public:
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Value(Number number) {
        if constexpr (std::is_same_v<Number, bool>) {
            json_ = number ? "true" : "false";
        } else if constexpr (std::is_integral_v<Number>) {
            json_ = std::to_string(number);
        } else {
            std::ostringstream text;
            text.imbue(std::locale::classic());
            text << std::scientific << std::setprecision(16) << number;
            json_ = text.str();
        }
    }
    Value(const char* text) : json_(detail::quote(text)) {}
    Value(const std::string& text) : json_(detail::quote(text)) {}

    [[nodiscard]] const std::string& json() const { return json_; }

private:
    std::string json_;
};

/// Sizes and choices: `{{"n", 1000000}, {"dtype", "float"}}`. What is left out takes its default.
class Problem {
public:
    Problem() = default;
    Problem(std::initializer_list<std::pair<const std::string, Value>> values) : values_(values) {}

    Problem& set(const std::string& name, Value value) {
        values_.insert_or_assign(name, std::move(value));
        return *this;
    }

    [[nodiscard]] std::string json() const {
        const auto member = [](const auto& entry) {
            return detail::quote(entry.first) + ':' + entry.second.json();
        };
        return detail::join('{', values_, member, '}');
    }

private:
    std::map<std::string, Value> values_;
};

/// Names a device: the first GPU or else the first device by default, a row of `ktune devices`, a
/// part of a name or a Study's label, or the application's own `cl_device_id` or wrapper of one.
class Device {
public:
    Device() = default;
    Device(int row) : member_(row == KTUNE_DEFAULT_DEVICE ? "" : member(row)) {}
    Device(const char* name) : member_(member(name)) {}
    Device(const std::string& name) : member_(member(name)) {}
    template <class Object, detail::IfHandle<Object, _cl_device_id> = 0>
    Device(const Object& device) : id_(detail::unwrap(device)) {}

private:
    friend class Client;
    friend class Study;

    static std::string member(const Value& device) { return ",\"device\":" + device.json(); }

    std::string member_;
    _cl_device_id* id_ = nullptr;
};

/// A Config and where it came from. It never changes, and may outlive its Query.
class Answer {
public:
    explicit Answer(std::shared_ptr<const ktune_answer> answer) : answer_(std::move(answer)) {}

    /// A param, or `fallback` if the Config has none of that name that fits the type.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    [[nodiscard]] Number value(const char* param, Number fallback) const {
        if constexpr (std::is_floating_point_v<Number>) {
            return static_cast<Number>(ktune_double(handle(), param, fallback));
        } else {
            constexpr auto none = std::numeric_limits<std::int64_t>::min();
            const auto wide = ktune_int(handle(), param, none);
            const auto narrow = static_cast<Number>(wide);
            const bool fits = wide != none && static_cast<std::int64_t>(narrow) == wide &&
                              (wide >= 0 || std::is_signed_v<Number>);
            return fits ? narrow : fallback;
        }
    }
    [[nodiscard]] std::string value(const char* param, const std::string& fallback) const {
        return ktune_text(handle(), param, fallback.c_str());
    }

    /// The names of the Config's params.
    [[nodiscard]] std::vector<std::string> params() const {
        std::vector<std::string> names;
        while (const char* name = ktune_param(handle(), names.size())) names.emplace_back(name);
        return names;
    }

    /// "pinned", "tuned", "stale", "nearest" or "default".
    [[nodiscard]] std::string source() const { return ktune_source(handle()); }
    [[nodiscard]] double time_us() const { return ktune_time_us(handle()); }
    [[nodiscard]] std::string json() const { return ktune_json(handle()); }

    /// Why the Config may not do what you expect, as when a pin is known to fail; or nothing.
    [[nodiscard]] std::string warning() const {
        const char* warning = ktune_warning(handle());
        return warning == nullptr ? "" : warning;
    }

    /// Why it has no params, or nothing.
    [[nodiscard]] std::string error() const {
        const char* error = ktune_error(handle());
        return error == nullptr ? "" : error;
    }

    [[nodiscard]] const ktune_answer* handle() const { return answer_.get(); }

private:
    std::shared_ptr<const ktune_answer> answer_;
};

/// A prepared look-up. Threads may share it, and it may outlive its Client.
class Query {
public:
    /// Takes ownership.
    explicit Query(ktune_query* query) : query_(query, ktune_query_free) {}

    /// The present Answer. It fits in a hot loop.
    [[nodiscard]] Answer get() const { return Answer({query_, ktune_get(query_.get())}); }

private:
    std::shared_ptr<ktune_query> query_;
};

/// Threads may share it, and copies share one connection.
class Client {
public:
    Client() : client_(ktune_open(), ktune_close) {}

    /// One that answers from a file of `ktune export --format bundle` alone. Throws
    /// std::runtime_error if that cannot be used.
    [[nodiscard]] static Client from_bundle(const std::string& path) {
        return Client(ktune_open_bundle(path.c_str()));
    }
    [[nodiscard]] static Client from_bundle(const void* content, std::size_t size_bytes) {
        return Client(ktune_open_bundle_memory(content, size_bytes));
    }

    [[nodiscard]] Query prepare(const std::string& kernel, const Problem& problem = {},
                                const Device& device = {}) const {
        const auto params = "{\"kernel\":" + detail::quote(kernel) +
                            ",\"problem\":" + problem.json() + device.member_ + '}';
        return Query(ktune_prepare_json(handle(), params.c_str(), device.id_));
    }

    /// One look-up, which asks the daemon. Prepare one that is repeated.
    [[nodiscard]] Answer get(const std::string& kernel, const Problem& problem = {},
                             const Device& device = {}) const {
        return prepare(kernel, problem, device).get();
    }

    /// The names that begin with `prefix` and that a look-up may know.
    [[nodiscard]] std::vector<std::string> kernels(const std::string& prefix = {}) const {
        std::vector<std::string> names;
        const auto add = [](const char* name, void* list) {
            static_cast<decltype(names)*>(list)->emplace_back(name);
        };
        ktune_each_kernel(handle(), prefix.c_str(), add, &names);
        return names;
    }

    [[nodiscard]] ktune_client* handle() const { return client_.get(); }

private:
    explicit Client(ktune_client* opened) : client_(opened, ktune_close) {
        if (const char* error = ktune_client_error(opened)) throw std::runtime_error(error);
    }

    std::shared_ptr<ktune_client> client_;
};

/// Each param with its values, of which the first is the default: `{{"tpb", {128, 64, 256}}}`.
using Params = std::map<std::string, std::vector<Value>>;

struct StudyOptions {
    std::vector<std::string> constraints = {};  ///< Expressions of the params and the Problem.
    std::optional<std::int64_t> budget = {};    ///< Trials; by default the search stops itself.
    std::string strategy = "auto";
    std::uint64_t seed = 0;
    std::string version = {};  ///< Change it when the tuned code changes.
    bool any_size = false;  ///< The winner is right at other sizes too, so `nearest` may serve it.
    bool fresh = false;     ///< Measures the stored Configs again.
};

/// A tuning whose Trials the caller runs and times. Look-ups of its name then give the winner. It
/// needs a daemon, and throws std::runtime_error for any failure.
///
///     ktune::Study study(client, "my_gemm", {{"n", n}}, device, {{"tpb", {128, 64, 256}}});
///     while (const auto config = study.ask()) study.tell(time_us(config->value("tpb", 0)));
///     const auto best = study.close();
class Study {
public:
    Study(const Client& client, const std::string& name, const Problem& problem,
          const Device& device, const Params& params, const StudyOptions& options = {}) {
        using detail::join;
        using detail::quote;
        const auto param = [](const auto& entry) {
            const auto json = [](const Value& value) { return value.json(); };
            return quote(entry.first) + ':' + join('[', entry.second, json, ']');
        };
        auto json = "{\"name\":" + quote(name) + ",\"problem\":" + problem.json() + device.member_;
        json += ",\"params\":" + join('{', params, param, '}');
        json += ",\"constraints\":" + join('[', options.constraints, quote, ']');
        json += ",\"strategy\":" + quote(options.strategy);
        json += ",\"seed\":" + Value(options.seed).json();
        json += ",\"fresh\":" + Value(options.fresh).json();
        json += ",\"any_size\":" + Value(options.any_size).json();
        if (options.budget) json += ",\"budget\":" + Value(*options.budget).json();
        if (!options.version.empty()) json += ",\"version\":" + quote(options.version);
        study_.reset(ktune_study_open(client.handle(), (json + '}').c_str(), device.id_),
                     ktune_study_free);
        check();
    }

    /// The next Config to try, or nothing once the Study is done.
    [[nodiscard]] std::optional<Answer> ask() {
        const auto* config = ktune_study_ask(study_.get());
        check();
        return config == nullptr ? std::nullopt : std::optional(Answer({study_, config}));
    }

    /// The time of the Config asked for last, once its result has been checked.
    void tell(double time_us) {
        ktune_study_tell(study_.get(), time_us);
        check();
    }

    /// `status` is "wrong", "build_failed", "launch_failed", "crashed" or "timeout".
    void reject(const std::string& status, const std::string& evidence = {}) {
        ktune_study_reject(study_.get(), status.c_str(), evidence.c_str());
        check();
    }

    /// The winner. A Study that is not closed still keeps its Trials.
    Answer close() {
        const auto* answer = ktune_study_close(study_.get());
        check();
        return Answer({study_, answer});
    }

private:
    void check() const {
        if (const char* error = ktune_study_error(study_.get())) throw std::runtime_error(error);
    }

    std::shared_ptr<ktune_study> study_;
};

}  // namespace v1
}  // namespace ktune
