#include <doctest/doctest.h>

#include "tests/support/folder.hpp"
#include "tests/tuner/trial/faulty.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/plan/npy.hpp"

namespace ktune {
namespace {

/// y = 2 x and total += x, where x[i] = i + 1. `seen` is scratch.
const std::string twice_source = R"(
    kernel void twice(global float* y, global float* x, global float* total, global int* seen,
                      int n, int fault) {
        const int i = get_global_id(0);
        if (fault == 1 && i == n) y[i] = 1;
        if (fault == 2 && i == 0) y[-3] = 1;
        if (fault == 3 && i == n) total[i] += x[i];
        if (fault == 4 && i == n) y[i] = x[i];
        if (i >= n || fault == 5) return;
        if (fault == 6 && i == n - 1) return;
        float value = 2 * x[i];
        if (fault == 7 && i == 7) value = NAN;
        if (fault == 8 && i >= 990) value += 1;
        if (fault == 9) value *= 1.00001f;
        if (fault == 10 && seen[i] == 42) value = -1;
        if (fault == 11) value += seen[i];
        if (fault == 12) value = fmax(value, y[i]);
        if (fault == 13 && i == n - 1) value += x[n];
        y[i] = value;
        seen[i] = 42;
        total[i] += x[i];
        if (fault == 14 && i == 3) x[i] = 0;
        if (fault == 15 && i == 0) seen[n] = 0;
    }
)";

std::string twice_launch(const std::string& table, const std::string& fault) {
    return "[[" + table + R"toml(]]
        kernel = "twice"
        args = ["y", "x", "total", "seen", "int(n)", "int()toml" +
           fault + R"toml()"]
        global = ["round_up(n, 64)"]
        local = [64]
    )toml";
}

std::string twice_tables(const std::string& y_more = "") {
    return R"(
        [buffers]
        x = { role = "in", type = "float", size = "n", fill = "i + 1" }
        total = { role = "inout", type = "float", size = "n", fill = "10 * i" }
        seen = { role = "scratch", type = "int", size = "n" }
        y = { role = "out", type = "float", size = "n")" +
           y_more + " }\n" + twice_launch("launch", "fault");
}

std::string reference_failure(const std::string& fault) {
    try {
        const Checker checker(
            test_backend(),
            faulty_subject(twice_source, twice_tables() + twice_launch("reference", fault)));
    } catch (const Error& error) {
        return error.what();
    }
    return "no failure";
}

void twice_on_host(const HostData& data) {
    for (std::size_t i = 0; i < data.buffer<float>("x").size(); ++i) {
        data.buffer<float>("y")[i] = 2 * data.buffer<float>("x")[i];
        data.buffer<float>("total")[i] += data.buffer<float>("x")[i];
    }
}

}  // namespace

TEST_CASE("each way of being wrong is caught, named, and leaves nothing for the next Config") {
    Checker checker(test_backend(), faulty_subject(twice_source, twice_tables()));
    CHECK(checker.checked_against() == "default");
    const std::string second = "on its second run, with the scratch that the first left: ";
    const std::map<int, std::string> evidence{
        {1, "y[1001] was written, but y has 1001 elements"},
        {2, "y[-3] was written, but y has 1001 elements"},
        {3, "total[1001] was written, but total has 1001 elements"},
        {4, "y[1001] was written, but y has 1001 elements"},
        {5, "total[0] is 0, expected 1 (1001 values differ)"},
        {6, "total[1000] is 10000, expected 11001"},
        {7, "y[7] is NaN, expected 16"},
        {8, "y[990] is 1983, expected 1982 (11 values differ)"},
        {10, second + "y[0] is -1, expected 2 (1001 values differ)"},
        {11, "y[0] is 2145756500, expected 2 (1001 values differ)"},
        {12, second + "y[0] was not written, or was read first; expected 2 (1001 values differ)"},
        {13,
         "it reads past the end of x, which has 1001 elements, and that changes the result: "
         "y[1000] is 2008.1017, expected 2002"},
        {14, "x[3] was changed from 4 to 0, but the role of x is \"in\""},
        {15, "seen[1001] was written, but seen has 1001 elements"}};
    for (const auto& [fault, text] : evidence) {
        CHECK(verdict_on(checker, fault) == "wrong: " + text);
        CHECK(verdict_on(checker, 0) == "ok");
    }
    CHECK(checker.check({{"fault", 1}}).tainted);
    CHECK_FALSE(checker.check({{"fault", 8}}).tainted);
}

TEST_CASE("a buffer's tolerances, mismatches and count decide what passes") {
    const auto status = [](const std::string& keys, int fault) {
        Checker checker(test_backend(), faulty_subject(twice_source, twice_tables(keys)));
        return checker.check({{"fault", fault}}).status;
    };
    CHECK(status(", atol = 0, rtol = 2e-5", 9) == Status::ok);
    CHECK(status(", atol = 0, rtol = 5e-6", 9) == Status::wrong);
    CHECK(status(", atol = 1, rtol = 0", 8) == Status::ok);
    CHECK(status(", atol = 0.99, rtol = 0", 8) == Status::wrong);
    CHECK(status(", atol = 1e30", 7) == Status::wrong);
    CHECK(status(", mismatches = 11", 8) == Status::ok);
    CHECK(status(", mismatches = 10", 8) == Status::wrong);
    CHECK(status(", count = 990", 8) == Status::ok);
    CHECK(status(", count = 991", 8) == Status::wrong);
}

TEST_CASE("the error is the largest one, over the largest expected value") {
    Checker checker(test_backend(), faulty_subject(twice_source, twice_tables(", atol = 1")));
    REQUIRE(verdict_on(checker, 8) == "ok");
    CHECK(checker.relative_error() * 2002 == doctest::Approx(1));
    REQUIRE(verdict_on(checker, 0) == "ok");
    CHECK(checker.relative_error() == 0);
}

TEST_CASE("expected values come from a file, a reference launch, host code or the default") {
    // Config 8 is off by one at the end, and so passes exactly where that is what is expected.
    SUBCASE("a launch goes before host code") {
        auto subject =
            faulty_subject(twice_source, twice_tables() + twice_launch("reference", "8"));
        subject.reference = twice_on_host;
        Checker checker(test_backend(), subject);
        CHECK(checker.checked_against() == "reference");
        CHECK(verdict_on(checker, 8) == "ok");
        CHECK(verdict_on(checker, 0) != "ok");
    }
    SUBCASE("host code goes before the default") {
        auto subject = faulty_subject(twice_source, twice_tables());
        subject.reference = twice_on_host;
        subject.default_config = Config{{"fault", 8}};
        Checker checker(test_backend(), subject);
        CHECK(checker.checked_against() == "reference");
        CHECK(verdict_on(checker, 0) == "ok");
        CHECK(checker.check({{"fault", 8}}).status == Status::wrong);
        CHECK(checker.check({{"fault", 8}}).digest.empty());
    }
    SUBCASE("a file goes before all") {
        const TestFolder folder;
        std::vector<float> y(1001);
        for (int i = 0; i < 1001; ++i) y[i] = 2 * (i + 1) + (i >= 990 ? 1 : 0);
        write_npy(folder.path() / "y.npy", parse_type("float"), std::as_bytes(std::span(y)));
        auto subject = faulty_subject(twice_source, twice_tables());
        auto files = subject.spec.files;
        auto& toml = files.texts["k.toml"];
        toml.insert(toml.find("role = \"out\""), "expect = 'y.npy', ");
        files.data["y.npy"] = hash_file(folder.path() / "y.npy");
        subject.spec = parse_spec(files);
        Checker checker(test_backend(), subject);
        CHECK(checker.has_fixed_data());
        CHECK(verdict_on(checker, 8) == "ok");
        CHECK(verdict_on(checker, 0) == "wrong: y[990] is 1982, expected 1983 (11 values differ)");
    }
    SUBCASE("nothing is compared where the Spec says so") {
        Checker checker(test_backend(),
                        faulty_subject(twice_source, twice_tables(), "check = false"));
        CHECK(checker.checked_against() == "none");
        CHECK(verdict_on(checker, 7) == "ok");
    }
}

TEST_CASE("Configs that differ from the default in the same way share a digest") {
    auto subject = faulty_subject(twice_source, twice_tables());
    subject.default_config = Config{{"fault", 8}};
    Checker checker(test_backend(), subject);
    const auto digest = [&](int fault) { return checker.check({{"fault", fault}}).digest; };
    CHECK_FALSE(digest(0).empty());
    CHECK(digest(0) == digest(9));
    CHECK(digest(0) != digest(7));
}

TEST_CASE("a reference that cannot be trusted is refused") {
    const std::string head =
        "the [[reference]] of kernel \"twice\" cannot give the expected values: ";
    CHECK(reference_failure("1") == head +
                                        "y[1001] was written, but y has 1001 elements. Is its "
                                        "`size` too small, or is a bounds test missing?");
    CHECK(reference_failure("5").starts_with(head + "it writes nothing"));
    CHECK(
        reference_failure("10").starts_with(head +
                                            "its second run disagrees with its first: y[0] is -1, "
                                            "expected 2 (1001 values differ). Do its work-items"));
    CHECK(reference_failure("13").starts_with(head + "it reads past the end of x"));
    CHECK(reference_failure("14").starts_with(head + "x[3] was changed"));
}

TEST_CASE("a reference that leaves a cleared buffer at zero has written nothing") {
    auto subject = faulty_subject(twice_source, twice_tables(", clear = true"));
    subject.default_config = Config{{"fault", 5}};
    CHECK_THROWS_WITH(Checker(test_backend(), subject), doctest::Contains("it writes nothing"));
}

TEST_CASE("scratch that cannot be allocated fails its own Config alone") {
    auto tables = twice_tables();
    const std::string plain = R"(type = "int", size = "n")";
    tables.replace(tables.find(plain), plain.size(),
                   R"(type = "int", size = "2 ** 50 if fault == 16 else n + fault")");
    Checker checker(test_backend(), faulty_subject(twice_source, tables));
    CHECK(verdict_on(checker, 16).starts_with("launch_failed: allocating"));
    CHECK(verdict_on(checker, 17) == "ok");
    CHECK(verdict_on(checker, 0) == "ok");
}

TEST_CASE("a Problem whose copies do not fit the device is refused before anything is made") {
    auto small = test_backend().device();
    small.global_mem_size = 24'000;  // The buffers take 16,016 bytes, and their copies as many.
    OpenClBackend backend(test_backend().id(), small);
    CHECK_THROWS_WITH_AS(Checker(backend, faulty_subject(twice_source, twice_tables())),
                         doctest::Contains("the copies that check them"), InputError);
}

TEST_CASE("a Config that does not build or launch is a Verdict, and the next one runs") {
    const auto subject = faulty_subject(R"(
        #if broken
        #error "not this one"
        #endif
        __attribute__((reqd_work_group_size(1, 1, WIDTH)))
        kernel void one(global int* y) { y[0] = 1; }
    )",
                                        R"(
        [defines]
        broken = "fault == 1"
        WIDTH = "2 if fault == 2 else 1"
        [buffers]
        y = { role = "out", type = "int", size = 1 }
        [[launch]]
        kernel = "one"
        args = ["y"]
        global = [1]
        local = [1]
    )");
    Checker checker(test_backend(), subject);
    const auto unbuilt = checker.check({{"fault", 1}});
    CHECK(unbuilt.status == Status::build_failed);
    CHECK(unbuilt.evidence.find("not this one") != std::string::npos);
    CHECK(verdict_on(checker, 2) ==
          "launch_failed: launching kernel \"one\" on 1 work-items in groups of 1 failed: "
          "CL_INVALID_WORK_GROUP_SIZE (-54)");
    CHECK(verdict_on(checker, 0) == "ok");
}

namespace {

/// Bytes 0 to n - 2 in some order, of which one equals each poison. The last is left alone.
Subject bytes_subject(const std::string& keys, int reference_fault = 0) {
    auto subject = faulty_subject(R"(
        kernel void bytes(global uchar* y, int n, int fault) {
            for (int i = 0; i < n - 1; ++i) {
                if (fault == 1 && i == 0x5a) continue;
                if (fault == 2 && i == 0xa5) continue;
                y[fault == 3 ? n - 2 - i : i] = i;
            }
            if (fault == 4) y[n - 1] = 7;
            if (fault == 5) { y[1] = 0; y[2] = 3; }
            if (fault == 6) y[1] = 0;
        }
    )",
                                  R"(
        [buffers]
        y = { role = "out", type = "uchar", size = "n")" +
                                      keys + R"toml( }
        [[launch]]
        kernel = "bytes"
        args = ["y", "int(n)", "int(fault)"]
        global = [1]
    )toml");
    subject.default_config = Config{{"fault", reference_fault}};
    return subject;
}

}  // namespace

TEST_CASE("what the reference leaves unwritten must stay so") {
    Checker checker(test_backend(), bytes_subject(""));
    CHECK(verdict_on(checker, 0) == "ok");
    CHECK(verdict_on(checker, 4) == "wrong: y[1000] is 7, but should be left unwritten");
    CHECK(verdict_on(checker, 1) == "wrong: y[90] was not written, or was read first; expected 90");
}

TEST_CASE("an element is not taken for written because its right value equals the poison") {
    Checker checker(test_backend(), bytes_subject(", count = 200"));
    CHECK(verdict_on(checker, 0) == "ok");
    CHECK(checker.check({{"fault", 1}}).status == Status::wrong);
    CHECK(checker.check({{"fault", 2}}).status == Status::wrong);
}

TEST_CASE("sorted allows any order, and sum any split") {
    for (const std::string count : {"", ", count = 1000"}) {
        CAPTURE(count);
        Checker sorted(test_backend(), bytes_subject(", compare = 'sorted'" + count));
        CHECK(verdict_on(sorted, 3) == "ok");
        CHECK(verdict_on(sorted, 5).starts_with("wrong: sorted(y)[4] is 0, expected 1"));
        Checker sum(test_backend(), bytes_subject(", compare = 'sum'" + count));
        CHECK(verdict_on(sum, 3) == "ok");
        CHECK(verdict_on(sum, 5) == "ok");
        CHECK(verdict_on(sum, 6).starts_with("wrong: sum(y) is "));
    }
}

}  // namespace ktune
