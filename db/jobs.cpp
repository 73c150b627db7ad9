#include "db/jobs.hpp"

namespace ktune {

void store_job(Sqlite& database, std::int64_t number, bool ended, const std::string& content) {
    database.run("REPLACE INTO jobs VALUES (?, ?, ?)", number, ended, content);
    database.run(
        "DELETE FROM jobs WHERE id IN "
        "(SELECT id FROM jobs WHERE ended ORDER BY id DESC LIMIT -1 OFFSET ?)",
        kept_jobs);
}

std::vector<std::string> stored_jobs(Sqlite& database) {
    std::vector<std::string> jobs;
    auto rows = database.query("SELECT content FROM jobs ORDER BY id");
    while (rows.next()) jobs.push_back(rows.text(0));
    return jobs;
}

}  // namespace ktune
