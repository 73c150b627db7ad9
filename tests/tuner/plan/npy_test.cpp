#include "tuner/plan/npy.hpp"

#include <fmt/format.h>

#include <random>
#include <sstream>

#include "tests/support/folder.hpp"
#include "tests/support/sample_spec/sample.hpp"

namespace ktune {
namespace {

std::string npy_bytes(const std::string& descr, const std::string& shape, std::size_t data_bytes,
                      const std::string& order = "False") {
    const auto header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr, order, shape);
    return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
           std::string(data_bytes, '\0');
}

NpyHeader header_of(const std::string& bytes) {
    std::istringstream stream(bytes);
    return read_npy_header(stream, "a.npy");
}

}  // namespace

TEST_CASE("a .npy file of any shape stands for its values") {
    CHECK(header_of(npy_bytes("<f4", "(2, 3)", 24)).values == 6);
    CHECK(header_of(npy_bytes("<f8", "()", 8)).values == 1);
    CHECK(header_of(npy_bytes("|u1", "(0,)", 0)).type == parse_type("uchar"));
}

TEST_CASE("a .npy file that cannot be used says why") {
    const std::string start = "bad_input: cannot read a.npy: ";
    const auto refused = [](const std::string& bytes) {
        return refusal([&] { header_of(bytes); });
    };
    CHECK(refused("1,2,3\n") == start + "it is not a .npy file; write it with numpy.save");
    CHECK(refused(npy_bytes("<f4", "(3,)", 11)) ==
          start + "it is cut short, with 2 of its 3 values");
    CHECK(refused(npy_bytes(">f4", "(1,)", 4)) ==
          start + "it is big-endian; save array.astype(\"<f4\")");
    CHECK(refused(npy_bytes("<c8", "(1,)", 8)) ==
          start + "it holds complex numbers; for float2, save array.view(numpy.float32)");
    CHECK(refused(npy_bytes("<U1", "(1,)", 4)) ==
          start + "its dtype \"<U1\" has no OpenCL type; save integers or floats of up to 64 bits");
    CHECK(refused(npy_bytes("<f4", "(2, 2)", 16, "True")) ==
          start + "it is in Fortran order; save numpy.ascontiguousarray(array)");
    CHECK(refused(npy_bytes("<f4", "(4294967296, 4294967296)", 0)) ==
          start + "its header has a damaged shape");
}

TEST_CASE(
    "random arrays survive a .npy file, and a damaged one never promises more than it holds") {
    const TestFolder folder;
    const auto path = folder.path() / "a.npy";
    const std::vector<const char*> types{"char",  "ushort", "half",   "int3",
                                         "ulong", "float",  "float4", "double"};
    std::mt19937 random(3);
    int refused = 0;
    for (int round = 0; round < 100; ++round) {
        const auto type = parse_type(types[random() % types.size()]);
        std::vector<std::byte> content(random() % 40 * type.size_bytes());
        for (auto& byte : content) byte = static_cast<std::byte>(random());
        write_npy(path, type, content);
        std::vector<std::byte> read(npy_size(path, "a.npy", type) * type.size_bytes());
        read_npy(path, "a.npy", type, read);
        REQUIRE(read == content);

        const auto whole = file_content(path);
        CHECK(refusal([&] { header_of(whole.substr(0, random() % whole.size())); }) != "accepted");
        for (int damage = 0; damage < 30; ++damage) {
            auto bytes = whole;
            bytes[random() % 80] =
                damage % 2 == 0 ? "0123456789(),'<f"[random() % 16] : static_cast<char>(random());
            try {
                const auto header = header_of(bytes);
                REQUIRE(header.values * header.type.lane_bytes < bytes.size());
            } catch (const InputError&) {
                ++refused;
            }
        }
    }
    CHECK(refused > 1500);
}

}  // namespace ktune
