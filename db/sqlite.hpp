#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace ktune {

class Sqlite;

/// Prepared statements, by their text.
using Statements = std::multimap<std::string, std::shared_ptr<sqlite3_stmt>, std::less<>>;

/// A prepared statement and its rows. Columns count from 0.
class Rows {
public:
    Rows(Rows&&) noexcept = default;
    ~Rows();

    /// Moves to the next row, or returns false after the last.
    bool next();

    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double real(int column) const;
    [[nodiscard]] std::string text(int column) const;

private:
    friend class Sqlite;
    Rows(Sqlite& database, std::string_view sql);

    void bind_integer(std::int64_t value);
    void bind(std::integral auto value) { bind_integer(static_cast<std::int64_t>(value)); }
    void bind(double value);
    void bind(std::string_view value);
    void bind(std::nullopt_t) { ++bound_; }
    template <class Held>
    void bind(const std::optional<Held>& value) {
        value ? bind(*value) : bind(std::nullopt);
    }

    [[nodiscard]] sqlite3_stmt* statement() const { return borrowed_.mapped().get(); }

    Sqlite* database_;
    Statements::node_type borrowed_;
    int bound_ = 0;
};

/// A connection, for one thread at a time. Failures throw Error (`storage`) with the file's path.
class Sqlite {
public:
    explicit Sqlite(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Runs statements that take no values.
    void execute(const std::string& sql);

    template <class... Arguments>
    [[nodiscard]] Rows query(std::string_view sql, const Arguments&... arguments) {
        Rows rows(*this, sql);
        (rows.bind(arguments), ...);
        return rows;
    }

    /// Runs a statement to its end, and returns how many rows it changed.
    template <class... Arguments>
    std::int64_t run(std::string_view sql, const Arguments&... arguments) {
        for (auto rows = query(sql, arguments...); rows.next();) continue;
        return changes();
    }

    /// The first column of the first row, unless there is none or it is NULL.
    template <class... Arguments>
    [[nodiscard]] std::optional<std::int64_t> integer(std::string_view sql,
                                                      const Arguments&... arguments) {
        auto rows = query(sql, arguments...);
        if (!rows.next() || rows.is_null(0)) return std::nullopt;
        return rows.integer(0);
    }

    [[nodiscard]] std::int64_t last_row_id() const;

    /// Lets closing the connection write the WAL back. Until then a file is left as it was found.
    void adopt();

private:
    friend class Rows;
    friend class Transaction;

    void connect();
    [[nodiscard]] std::int64_t changes() const;
    void check(int code);

    std::filesystem::path path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    Statements idle_;  ///< Preparing a statement takes longer than running it once.
};

/// A write transaction, rolled back unless committed.
class Transaction {
public:
    explicit Transaction(Sqlite& database);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit();

private:
    Sqlite& database_;
};

}  // namespace ktune
