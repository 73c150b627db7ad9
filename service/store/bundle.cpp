#include "service/store/bundle.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "service/answers/target.hpp"
#include "service/facts/facts.hpp"
#include "service/facts/seal.hpp"
#include "service/protocol/messages.hpp"

namespace ktune::service {
namespace {

/// The versions that look-ups of `named` need, in the order in which a Catalog takes them. Earlier
/// edits of a Spec stay behind, but each Problem of a Study may have a version of its own.
std::vector<KernelPointer> bundled_versions(const Catalog& catalog, const KernelPointer& named) {
    if (named->is_builtin()) return catalog.builtin_versions(named->name());
    const auto answering = catalog.answering(named);
    std::vector<KernelPointer> versions;
    for (const auto& [id, version] : catalog.versions()) {
        const auto& record = version->record();
        if (record.kind == KernelKind::study && record.name == named->name() &&
            record.hash == named->record().hash && version != named) {
            versions.push_back(version);
        }
    }
    versions.insert(versions.end(), answering.rbegin(), answering.rend());
    return versions;
}

std::string bundled_facts(Store& store, const std::vector<KernelPointer>& kernels,
                          const std::optional<DeviceIdentity>& model) {
    const auto catalog = store.catalog();
    FactWriter facts;
    facts.add_devices(*store.devices());
    std::map<std::string, std::set<std::string>> hashes;
    for (const auto& named : kernels) {
        if (named->is_builtin()) facts.add_builtin(*catalog, named->name());
        for (const auto& version : bundled_versions(*catalog, named)) {
            if (!named->is_builtin()) facts.add_kernel(*version, true);
            hashes[named->name()].insert(version->record().hash);
        }
    }
    store.with_database([&](Sqlite& database) {
        add_stored_results(facts, database, [&](const StoredProblem& stored) {
            const auto own = hashes.find(stored.kernel);
            // An Answer warns of a pin that another version has.
            return own != hashes.end() && (stored.pin || own->second.contains(stored.hash)) &&
                   (!model || same_model(*model, stored.device));
        });
    });
    return facts.take();
}

}  // namespace

Bundle make_bundle(Store& store, const std::vector<KernelPointer>& kernels,
                   const std::optional<DeviceIdentity>& model) {
    const auto text = bundled_facts(store, kernels, model);
    Facts facts(text);
    auto head = snapshot_head(*facts.devices());
    head["bundle"] = facts_version;
    Bundle bundle{.text = to_line(head)};
    for (const auto& name : facts.names()) {
        const auto& known = *facts.find(name);
        bundle.text += snapshot_lines(known, name);
        auto& count = bundle.answers[name];
        each_answer_of_name(known, known.catalog()->by_name(name),
                            [&](const Target&, const Answer&) { ++count; });
    }
    bundle.text += "facts\n" + text;
    bundle.text += seal_of(bundle.text) + '\n';
    return bundle;
}

}  // namespace ktune::service
