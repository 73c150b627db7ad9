#include "db/formats/result_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "db/formats/fields.hpp"
#include "db/formats/json_file.hpp"
#include "db/formats/other_tuners.hpp"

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
    const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
    const auto partial =
        in_place ? path : fs::path(fmt::format("{}.{}.partial", path.string(), getpid()));
    if (write_whole(partial, text, path.extension() == ".gz") &&
        (in_place || std::rename(partial.c_str(), path.c_str()) == 0)) {
        return;
    }
    const int cause = errno;
    const auto message = fmt::format("cannot write {}: {}", path.string(), std::strerror(cause));
    if (!in_place) fs::remove(partial, error);
    if (cause == ENOENT || cause == EISDIR || cause == ENOTDIR) throw InputError(message);
    throw Error(message);
}

}  // namespace ktune
