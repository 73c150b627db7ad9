#include "clients/cli/report/page.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include "tuner/base/json/text.hpp"

namespace ktune {

std::map<std::string, std::string> report_files();

std::string cli::report_page(const Json& data) {
    const auto files = report_files();
    std::string script;
    for (const auto& [path, text] : files) {
        if (path.ends_with(".js") && path != "report/page.js") script += text + '\n';
    }
    // With no "<" in it, no name or log can end the script element or open a comment.
    const std::string json = boost::replace_all_copy(to_json_text(data), "<", "\\u003c");

    std::string page = files.at("report/page.html");
    boost::replace_first(page, "@STYLE@", files.at("report/page.css"));
    boost::replace_first(page, "@SCRIPT@", script + files.at("report/page.js"));
    boost::replace_first(page, "@DATA@", json);  // Last, as it may hold the other marks.
    return page;
}

}  // namespace ktune
