#include "tuner/plan/npy.hpp"

#include <sstream>

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/base/error.hpp"

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    std::istringstream file({data, size});
    try {
        const auto header = ktune::read_npy_header(file, "a.npy");
        const auto left = size - file.tellg();
        ktune::fuzz_require(header.values >= 0 && static_cast<std::size_t>(header.values) <=
                                                      left / header.type.lane_bytes);
    } catch (const ktune::InputError&) {
        return 0;
    }
    return 0;
}
