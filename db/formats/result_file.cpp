#include "db/formats/result_file.hpp"

#include <zlib.h>

#include <algorithm>

#include "db/formats/fields.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/other_tuners.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune {
namespace {

/// Gives the one set of another tuner's file its labels, and its kernel every value that was tried.
Results labelled(Results results, const Labels& labels) {
    auto& set = results.sets.front();
    auto& kernel = results.kernels.front();
    kernel.name = set.kernel = labels.kernel.value_or(set.kernel);
    set.device.name = labels.device.value_or(set.device.name);
    if (!labels.problem.empty()) set.problem = labels.problem;
    if (set.trials.empty()) throw InputError("it holds no results");
    kernel.params = params_of(results, set);
    for (const auto& trial : set.trials) kernel.date_us = std::max(kernel.date_us, trial.date_us);
    return results;
}

bool write_whole(const std::filesystem::path& path, std::string_view text, bool packed) {
    gzFile file = gzopen(path.c_str(), packed ? "wbe" : "wbeT");
    if (file == nullptr) return false;
    const bool written = gzfwrite(text.data(), 1, text.size(), file) == text.size();
    return gzclose(file) == Z_OK && written;
}

}  // namespace

ResultFile read_result_file(const std::filesystem::path& path, const std::string& name,
                            const Labels& labels) {
    return reading_at(name, [&]() -> ResultFile {
        bool cut_off = false;
        const auto document = read_json_file(path, cut_off);
        if (document.contains("format")) return {"ktune", read_export(document)};
        if (document.contains("cache")) {
            return {"kernel-tuner", labelled(read_kernel_tuner(document), labels), cut_off};
        }
        if (document.contains("results")) return {"t4", labelled(read_t4(document), labels)};
        if (document.contains("ConfigurationSpace")) return {"t1"};
        throw InputError(
            "this is no export of ktune's, Kernel Tuner cache, T4 results file or T1 input file");
    });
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
