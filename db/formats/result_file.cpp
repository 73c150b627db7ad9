#include "db/formats/result_file.hpp"

#include <zlib.h>

#include <algorithm>

#include "db/formats/fields.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/other_tuners.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {
namespace {

/// Each value is held several times over, and no tuner's Space has nearly so many.
constexpr std::size_t most_tried_values = 1 << 17;

/// Gives the one set of another tuner's file its labels, and its kernel every value that was tried.
ResultStream labelled(ResultStream results, const Labels& labels) {
    ResultSet set;
    TrialStream trials;
    results.each_set([&](const ResultSet& only, const TrialStream& its_trials) {
        set = only;
        trials = its_trials;
    });
    auto& kernel = results.kernels.front();
    kernel.name = set.kernel = labels.kernel.value_or(set.kernel);
    set.device.name = labels.device.value_or(set.device.name);
    if (!labels.problem.empty()) set.problem = labels.problem;
    bool any = false;
    const auto dating = [&](const auto& visit) {
        trials([&](const Trial& trial) {
            any = true;
            kernel.date_us = std::max(kernel.date_us, trial.date_us);
            visit(trial);
        });
    };
    add_tried_values(kernel.params, dating, most_tried_values);
    if (!any) throw InputError("it holds no results");
    return single_set(std::move(kernel), set, trials);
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
        if (document.find("cache")) {
            return {"kernel-tuner", labelled(read_kernel_tuner(document), labels), cut_off};
        }
        if (document.find("results")) return {"t4", labelled(read_t4(document), labels)};
        if (document.find("ConfigurationSpace"))
            return {"t1", {.each_set = [](const SetVisitor&) {}}};
        throw InputError(
            "this is no export of ktune's, Kernel Tuner cache, T4 results file or T1 input file");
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
