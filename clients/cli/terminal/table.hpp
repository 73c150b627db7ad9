#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ktune::cli {

/// Columns of plain text. A pipe or a file gets each row on one line, for scripts to read. On a
/// terminal that is too narrow for that, text is folded at its spaces, and what still has no room
/// stands on lines of its own, after its heading.
class Table {
public:
    /// A heading that starts with `>` aligns its column to the right, and its cells are not folded.
    /// If all are empty, or `>` alone, there is no line of headings.
    explicit Table(std::vector<std::string> headings);

    void add(std::vector<std::string> cells);

    /// Columns with no text under their heading are left out.
    void print(std::string_view indent = "") const;

    /// On a terminal, each text of the column with this heading stands once, above its rows.
    void print_grouped(const std::string& heading) const;

private:
    std::vector<bool> right_;
    std::vector<std::vector<std::string>> rows_;  ///< The headings first.
};

}  // namespace ktune::cli
