#pragma once

#include <string>

#include "service/protocol/messages.hpp"

namespace ktune::cli {

/// One HTML file that needs nothing else, and draws `data` as page.js describes.
[[nodiscard]] std::string report_page(const Json& data);

}  // namespace ktune::cli
