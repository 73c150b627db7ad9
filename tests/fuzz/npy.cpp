#include "tuner/plan/npy.hpp"

#include <sstream>

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/base/error.hpp"
#include "tuner/plan/npy_dtype.hpp"

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    std::istringstream file({data, size});
    try {
        const auto header = ktune::read_npy_header(file, "a.npy");
        const auto left = size - file.tellg();
        ktune::fuzz_require(header.values >= 0 && static_cast<std::size_t>(header.values) <=
                                                      left / header.type.size_bytes());
        if (header.type.layout) static_cast<void>(ktune::match_fields(header.type, header.type));
    } catch (const ktune::InputError&) {
        return 0;
    }
    return 0;
}
