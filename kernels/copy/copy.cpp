#include <algorithm>

#include "kernels/host_code.hpp"

namespace ktune {

HostCode copy_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        std::ranges::copy(data.buffer<const Item>("x"), data.buffer<Item>("y").begin());
    });
}

}  // namespace ktune
