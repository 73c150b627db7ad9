#include "db/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "tuner/base/error.hpp"

namespace ktune {

Rows::Rows(Sqlite& database, std::string_view sql) : database_(&database) {
    auto idle = database.idle_.find(sql);
    if (idle == database.idle_.end()) {
        sqlite3_stmt* prepared = nullptr;
        database.check(
            sqlite3_prepare_v2(database.handle_.get(), sql.data(), sql.size(), &prepared, nullptr));
        idle =
            database.idle_.emplace(sql, std::shared_ptr<sqlite3_stmt>(prepared, sqlite3_finalize));
    }
    borrowed_ = database.idle_.extract(idle);
}

Rows::~Rows() {
    if (borrowed_.empty()) return;
    sqlite3_reset(statement());
    sqlite3_clear_bindings(statement());
    database_->idle_.insert(std::move(borrowed_));
}

bool Rows::next() {
    const int code = sqlite3_step(statement());
    if (code != SQLITE_ROW && code != SQLITE_DONE) database_->check(code);
    return code == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
    return sqlite3_column_type(statement(), column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const {
    return sqlite3_column_int64(statement(), column);
}

double Rows::real(int column) const {
    return sqlite3_column_double(statement(), column);
}

std::string Rows::text(int column) const {
    const auto* bytes = sqlite3_column_text(statement(), column);
    return {bytes, bytes + sqlite3_column_bytes(statement(), column)};
}

void Rows::bind_integer(std::int64_t value) {
    database_->check(sqlite3_bind_int64(statement(), ++bound_, value));
}

void Rows::bind(double value) {
    database_->check(sqlite3_bind_double(statement(), ++bound_, value));
}

void Rows::bind(std::string_view value) {
    database_->check(sqlite3_bind_text64(statement(), ++bound_, value.empty() ? "" : value.data(),
                                         value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

Sqlite::Sqlite(std::filesystem::path path)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
    connect();
    // WAL's index is a file, which even a reader has to make. Where the disk has no room for it,
    // a connection that keeps the database to itself can hold the index in memory.
    sqlite3_exec(handle_.get(), "PRAGMA schema_version", nullptr, nullptr, nullptr);
    const int code = sqlite3_extended_errcode(handle_.get());
    if (code == SQLITE_IOERR_SHMOPEN || code == SQLITE_IOERR_SHMSIZE) {
        connect();
        execute("PRAGMA locking_mode = EXCLUSIVE");
    }
}

void Sqlite::connect() {
    handle_.reset();
    sqlite3* handle = nullptr;
    const int code =
        sqlite3_open_v2(path_.c_str(), &handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    check(code);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_busy_timeout(handle, 5000);
}

void Sqlite::execute(const std::string& sql) {
    check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Sqlite::last_row_id() const {
    return sqlite3_last_insert_rowid(handle_.get());
}

void Sqlite::adopt() {
    sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

std::int64_t Sqlite::changes() const {
    return sqlite3_changes(handle_.get());
}

void Sqlite::check(int code) {
    if (code == SQLITE_OK) return;
    auto message = fmt::format("{}: {}", path_.string(), sqlite3_errmsg(handle_.get()));
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        // A write to a corrupt file could destroy what a recovery would still find.
        sqlite3_exec(handle_.get(), "PRAGMA query_only = ON", nullptr, nullptr, nullptr);
        message += "; the file is corrupt and is left as it is: restore a backup, or move it away";
    } else if (code == SQLITE_FULL) {
        message += "; free some space, or raise max_database_mb in the settings";
    } else if (code == SQLITE_IOERR) {
        message += "; is the disk full?";
    } else if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) {
        message += "; the daemon's user must be able to write the file and its folder";
    }
    throw Error(message, "storage");
}

Transaction::Transaction(Sqlite& database) : database_(database) {
    database_.execute("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
    // After a full disk or an I/O error SQLite may have rolled back already.
    if (sqlite3_get_autocommit(database_.handle_.get()) == 0) {
        sqlite3_exec(database_.handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    }
}

void Transaction::commit() {
    database_.execute("COMMIT");
}

}  // namespace ktune
