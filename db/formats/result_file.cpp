#include "db/formats/result_file.hpp"

#include <zlib.h>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include <algorithm>

#include "db/formats/fields.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/other_tuners.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {
namespace {

/// Each value is held several times over, and no tuner's Space has nearly so many.
constexpr std::size_t most_tried_values = 1 << 17;

/// A label would mix up results that the file keeps apart.
template <class Part>
void require_one(const std::vector<OtherSet>& sets, const char* label, const char* what,
                 const Part& part) {
    const auto differs = [&](const OtherSet& set) {
        return part(set.heading) != part(sets.front().heading);
    };
    if (std::ranges::none_of(sets, differs)) return;
    throw InputError(
        fmt::format("it holds results of several {}, so {} cannot replace them", what, label));
}

void put_labels(std::vector<OtherSet>& sets, const Labels& labels) {
    if (labels.kernel) require_one(sets, "--name", "kernels", std::mem_fn(&ResultSet::kernel));
    if (labels.device) require_one(sets, "--device", "devices", std::mem_fn(&ResultSet::device));
    if (!labels.problem.empty())
        require_one(sets, "NAME=VALUE", "Problems", std::mem_fn(&ResultSet::problem));
    for (auto& set : sets) {
        auto& heading = set.heading;
        heading.kernel = labels.kernel.value_or(heading.kernel);
        heading.hash = placeholder_hash(set.params);
        heading.device.name = labels.device.value_or(heading.device.name);
        if (!labels.problem.empty()) heading.problem = labels.problem;
    }
}

/// A kernel for each name and list of params, with every value that was tried.
std::vector<PortableKernel> kernels_of(const std::vector<OtherSet>& sets) {
    std::map<std::pair<std::string, std::string>, std::vector<const OtherSet*>> versions;
    for (const auto& set : sets) versions[{set.heading.kernel, set.heading.hash}].push_back(&set);
    std::vector<PortableKernel> kernels;
    kernels.reserve(versions.size());
    bool any = false;
    for (const auto& version : versions) {
        auto& kernel = kernels.emplace_back(PortableKernel{.name = version.first.first,
                                                           .hash = version.first.second,
                                                           .params = version.second[0]->params});
        const auto dating = [&](const auto& visit) {
            for (const auto* set : version.second) {
                set->trials([&](const Trial& trial) {
                    any = true;
                    kernel.date_us = std::max(kernel.date_us, trial.date_us);
                    visit(trial);
                });
            }
        };
        add_tried_values(kernel.params, dating, most_tried_values / versions.size());
    }
    if (!any) throw InputError("it holds no results");
    return kernels;
}

ResultFile other_tuners_file(const char* format, OtherResults results, const std::string& name,
                             const Labels& labels) {
    put_labels(results.sets, labels);
    ResultFile file{format, {.kernels = kernels_of(results.sets)}};
    file.results.each_set = [sets = std::move(results.sets)](const SetVisitor& visit) {
        for (const auto& set : sets) visit(set.heading, set.trials);
    };
    if (!results.objectives.empty()) {
        file.notes.push_back(fmt::format(
            "{} was tuned for {}, but ktune ranks its Configs by time, so the best may be another.",
            name, quoted_names(results.objectives)));
    }
    return file;
}

bool write_whole(const std::filesystem::path& path, std::string_view text, bool packed) {
    gzFile file = gzopen(path.c_str(), packed ? "wbe" : "wbeT");
    if (file == nullptr) return false;
    const bool written = gzfwrite(text.data(), 1, text.size(), file) == text.size();
    return gzclose(file) == Z_OK && written;
}

}  // namespace

ResultFile open_result_file(const std::filesystem::path& path, const std::string& name,
                            const Labels& labels) {
    return reading_at(name, [&]() -> ResultFile {
        bool cut_off = false;
        const auto document = JsonPart::read(path, cut_off);
        if (document.find("format")) return {"ktune", stream_export(document)};
        const auto other = [&](const char* format, OtherResults results) {
            auto file = other_tuners_file(format, std::move(results), name, labels);
            if (cut_off) file.notes.push_back(name + " is cut off; its whole entries were read.");
            return file;
        };
        if (document.find("cache")) return other("kernel-tuner", read_kernel_tuner(document));
        if (document.find("results")) {
            return document.find("kernel_family") ? other("clblast", read_clblast(document))
                                                  : other("t4", read_t4(document));
        }
        if (document.find("Results")) return other("ktt", read_ktt(document));
        if (const auto lines = document.find("wisdom"); lines && lines->is_array())
            return other("kernel-launcher", read_wisdom(*lines));
        if (document.find("ConfigurationSpace"))
            return {"t1", {.each_set = [](const SetVisitor&) {}}};
        throw InputError(
            "this is no export of ktune's, no T4 or T1 file, and no results of Kernel Tuner, "
            "CLBlast, KTT or Kernel Launcher");
    });
}

Results read_result_file(const std::filesystem::path& path) {
    auto file = open_result_file(path, path.string());
    return reading_at(path.string(), [&] { return collect_results(std::move(file.results)); });
}

void write_result_file(const std::filesystem::path& path, std::string_view text) {
    namespace fs = std::filesystem;
    std::error_code error;
    // What is no regular file, such as /dev/stdout or a link, is written and never replaced.
    const auto status = fs::symlink_status(path, error);
    std::optional<StagedFile> staged;
    if (!fs::exists(status) || fs::is_regular_file(status)) staged.emplace(path);
    if (!write_whole(staged ? staged->path() : path, text, path.extension() == ".gz"))
        fail_write(path);
    if (staged) staged->commit();
}

}  // namespace ktune
