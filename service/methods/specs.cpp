#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "service/methods/methods.hpp"
#include "tuner/spec/explain/outline.hpp"

namespace ktune::service {
namespace {

Json describe_kernel(const Catalog& catalog, const KnownKernel& kernel) {
    Json json{{"name", kernel.name()},
              {"spec", kernel.record().spec},
              {"kind", to_text(kernel.record().kind)},
              {"description", ""},
              {"problem", Json::array()},
              {"params", params_json(kernel.record().params)},
              {"usual", Json::array()},
              {"buffers", Json::array()},
              {"scalars", Json::array()},
              {"obstacle", ""}};
    if (!kernel.has_spec()) return json;
    try {
        const auto& spec = *kernel.spec();
        json["description"] = spec.description;
        json["params"] = params_json(spec.params);
        json["usual"] = spec.usual;
        json["obstacle"] = spec.warning;
        for (const auto& argument : outline_arguments(spec)) {
            const bool is_buffer = !argument.role.empty();
            Json row{{"name", argument.name}, {"type", argument.type}};
            row[is_buffer ? "size" : "value"] = argument.amount;
            if (is_buffer) row["role"] = argument.role;
            json[is_buffer ? "buffers" : "scalars"].push_back(std::move(row));
        }
        for (const auto& key : spec.problem) {
            json["problem"].push_back({{"name", key.name},
                                       {"default", parse_value(key.default_text)},
                                       {"choices", key.choices}});
            for (const auto& version : catalog.builtin_versions(kernel.name())) {
                if (!version->has_key(key.name)) json["problem"].back()["added"] = true;
            }
        }
    } catch (const InputError& error) {
        json["description"] = fmt::format("cannot be read: {}", error.what());
    }
    return json;
}

}  // namespace

void kernels_method(const Call& call) {
    const auto catalog = call.service.store.catalog();
    auto kernels = Json::array();
    if (const auto id = call.params.text("spec")) {
        kernels.push_back(describe_kernel(*catalog, *catalog->by_id(*id)));
    } else {
        for (const auto& [name, kernel] : catalog->latest())
            kernels.push_back(describe_kernel(*catalog, *kernel));
    }
    call.reply.result({{"kernels", kernels}});
}

void register_method(const Call& call) {
    auto& store = call.service.store;
    SpecFiles files{.main = call.params.required_text("main")};
    std::set<std::string> absent;
    if (const auto* texts = call.params.object("files")) {
        for (const auto& file : texts->items()) {
            if (file.value().is_null()) {
                absent.insert(file.key());
            } else {
                files.texts[file.key()] = RequestFields(*texts).required_text(file.key().c_str());
            }
        }
    }
    for (const auto& [path, hash] : call.params.values("data")) {
        files.data[path] = uploaded_file(call.service.home.data(), hash.text());
    }
    const auto kernel =
        std::make_shared<const KnownKernel>(parse_spec(files, &absent), KernelKind::spec);
    const auto named = store.catalog()->find_name(kernel->name());
    if (!named || !named->is_builtin()) {
        store.add_kernel(kernel, call.params.flag("latest", true));
    } else if (const auto known = store.catalog()->find_id(kernel->record().spec);
               !known || !known->is_builtin()) {
        throw InputError(
            fmt::format(R"({0}: "{1}" is a built-in's name; choose another, such as "my_{1}")",
                        files.main, kernel->name()),
            "bad_spec");
    }
    call.reply.result({{"spec", kernel->record().spec}, {"kernel", kernel->name()}});
}

void upload_method(const Call& call) {
    auto& upload = call.peer->upload;
    auto result = Json::object();
    try {
        if (!upload) upload.emplace(call.service.home.data());
        upload->add_base64(call.params.required_text("data"),
                           megabytes(call.service.settings()->max_upload_mb));
        if (call.params.flag("last")) {
            result["hash"] = upload->finish();
            call.service.fresh_uploads.add(result["hash"], call.peer);
            upload.reset();
        }
    } catch (...) {
        upload.reset();
        throw;
    }
    call.reply.result(result);
}

void source_method(const Call& call) {
    const auto kernel = read_kernel(call.service.store, call.params);
    const auto& files = kernel->spec()->files;
    auto data = Json::object();
    for (const auto& [path, file] : files.data)
        data[path] = {{"hash", file.hash}, {"path", file.path.string()}};
    call.reply.result({{"spec", kernel->record().spec},
                       {"main", files.main},
                       {"files", files.texts},
                       {"data", data}});
}

}  // namespace ktune::service
