#include "service/facts/seal.hpp"

#include "tuner/base/hash.hpp"
#include "tuner/base/lines.hpp"

namespace ktune::service {

std::string seal_of(std::string_view lines) {
    ContentHash hash;
    while (!lines.empty()) {
        const auto line = take_line(lines);
        if (line.empty()) continue;
        hash.add(line);
        hash.add("\n");
    }
    return "end\t\"" + hash.text() + '"';
}

}  // namespace ktune::service
