#include <fmt/core.h>

#include "tests/support/folder.hpp"
#include "tests/support/sample_spec/sample.hpp"

namespace ktune {
namespace {

struct Slip {
    std::string before;
    std::string after;
    std::string message;
};

void check_slips(const std::vector<Slip>& slips, const std::string& kind = "bad_spec") {
    for (const auto& slip : slips) {
        CHECK(refusal([&] {
                  static_cast<void>(axpy_spec({{slip.before, slip.after}}));
              }) == kind + ": " + slip.message);
    }
}

}  // namespace

TEST_CASE("a slip in the tables is reported with its file, line and fix") {
    check_slips({
        {"constraints", "constrains",
         R"(axpy.toml:3: unknown key "constrains"; did you mean "constraints"?)"},
        {"name = \"axpy\"", "",
         R"(axpy.toml:1: the Spec has no name; add one, as in name = "my_kernel")"},
        {"\"axpy\"", "\"../a\"",
         R"(axpy.toml:1: a name is a word of up to 100 letters, digits and "_-.", such as "my_kernel")"},
        {"axpy.cl", "apxy.cl",
         "axpy.toml:2: there is no file apxy.cl; a path starts from the Spec's folder"},
        {"tpb * vpt", "tbp * vpt", R"(axpy.toml:14: unknown name "tbp"; did you mean "tpb"?)"},
        {"tpb * vpt", "tile + 1", R"(axpy.toml:14: "tile" is defined by way of itself)"},
        {"tile <=", "device.compute_unit <=",
         R"(axpy.toml:3: unknown name "device.compute_unit"; did you mean "device.compute_units"?)"},
        {"tile <=", "alpha <=",
         R"(axpy.toml:3: "alpha" is in [scalars], whose values no expression can read)"},
        {"tile <=", "pass <=",
         "axpy.toml:3: constraints cannot depend on pass, which only a launch with repeat has"},
        {"vpt = [1, 2, 4]", "vpt = [1]\nconstraints = [\"vpt > 0\"]",
         R"(axpy.toml:12: "constraints" has fallen inside params; move it above the first [table])"},
        {"[buffers]", "[[buffers]]",
         "axpy.toml:19: buffers is one table, not a list of them; write [buffers], with a name for "
         "each entry"},
        {"uint(n)", "(uint)n", "axpy.toml:25: a cast is written uint(n)"},
        {"n = 1000", "n = -1",
         "axpy.toml:6: a size is a whole number from 0, not -1; other numbers go in [scalars], or "
         "in a list"},
        {"n = 1000", "n = \"2 * m\"\nm = 1",
         "axpy.toml:6: n can depend only on the sizes above it, not on m"},
        {"n = 1000", "n = 1\nvpt = 2",
         R"(axpy.toml:7: "vpt" is in [params] too; rename one of them)"},
        {R"(["float", "double"])", "\"float\"",
         R"(axpy.toml:7: a choice is a list: dtype = ["float"])"},
        {"[1, 2, 4]", "[]", "axpy.toml:11: vpt has no values"},
        {"[1, 2, 4]", "[1, 2, 2]", "axpy.toml:11: vpt has the value 2 twice"},
        {"[1, 2, 4]", "\"1, 2, 4\"",
         R"x(axpy.toml:11: vpt takes a list such as [32, 64], or "range(1, 17)")x"},
        {"default = 128", "default = 100",
         "axpy.toml:10: the default 100 is not among the values of tpb; known: 32, 128, 512, 1024"},
        {"default = 128", "default = \"vpt\"",
         "axpy.toml:10: default cannot depend on the param vpt"},
        {"\"inout\"", "\"in_out\"",
         R"(axpy.toml:21: unknown role "in_out"; did you mean "inout"?)"},
        {"\"inout\"", "\"in\"",
         "axpy.toml:19: no buffer has the role out or inout, so nothing could be checked; give one "
         "that role, or put check = false at the top"},
        {"type = \"dtype\"", "type = \"flaot\"",
         R"(axpy.toml:17: unknown name "flaot"; did you mean "float"?)"},
        {"size = \"n\"", "size = \"tile\"",
         R"(axpy.toml:20: the caller binds x, so "tile" cannot depend on a param; only a scratch buffer's size can)"},
        {"size = \"n\"", "size = 1, fill = \"zeroes\"",
         R"(axpy.toml:20: unknown name "zeroes"; did you mean "zeros"?)"},
        {"size = \"n\"", "size = 1, rtol = 0.1",
         "axpy.toml:20: x cannot have rtol: only out and inout buffers are compared"},
        {"size = \"n\"", "size = 1, file = \"x.npy\"",
         "axpy.toml:20: there is no file x.npy; a path starts from the Spec's folder"},
        {"\n\n[problem]", "\nusual = [{ m = 1 }]\n[problem]",
         R"(axpy.toml:4: axpy has no size or choice "m"; known: n, dtype)"},
        {"\n\n[problem]", "\noptions = \"-I /usr\"\n[problem]",
         R"(axpy.toml:4: options cannot name files or folders; use include = ["folder"] and #include)"},
    });
    const auto unquoted = refusal([] { static_cast<void>(axpy_spec({{"\"inout\"", "inout"}})); });
    const auto split = refusal([] {
        static_cast<void>(axpy_spec({{"\"inout\",", "\"inout\",\n"}}));
    });
    CHECK(split.ends_with("; a { .. } must stay on one line"));
    CHECK(unquoted.starts_with("bad_spec: axpy.toml:21: this is not TOML at column "));
}

TEST_CASE("a launch is held to its kernel") {
    check_slips({
        {"kernel = \"axpy\"", "kernel = \"axpi\"",
         R"(axpy.toml:24: the source has no kernel "axpi"; did you mean "axpy"?)"},
        {"\"alpha\", ", "",
         "axpy.toml:25: the kernel is axpy(y, x, alpha, n), so args needs 4, not 3"},
        {"\"alpha\"", "\"alfa\"",
         R"(axpy.toml:25: unknown name "alfa"; known: alpha, x, y, dtype, n, tile, tpb, vpt)"},
        {"uint(n)", "n",
         R"x(axpy.toml:25: "n" is no buffer or scalar; a number needs its type around all of it, as in "uint(n)")x"},
        {"uint(n)", "ulong(n)",
         R"x(axpy.toml:25: the kernel's argument n takes a value of type uint, not "ulong(n)")x"},
        {"uint(n)", "float(n)",
         R"x(axpy.toml:25: the kernel's argument n takes a value of type uint, not "float(n)")x"},
        {R"("x", "alpha")", R"("alpha", "x")",
         R"(axpy.toml:25: the kernel's argument x takes a buffer, not "alpha")"},
        {"local = [\"tpb\"]", "",
         R"(axpy.toml:26: groups needs local, as in local = ["tpb"]; global lets the driver choose)"},
        {"[\"tpb\"]", "[\"tpb\", 1]",
         "axpy.toml:27: local needs as many dimensions as groups: 1, not 2"},
        {"// Knows", "\n#define vpt(a) 4 //",
         "axpy.cl:2: this macro takes arguments, so it cannot give way to the Spec's vpt; rename "
         "one of them"},
        {"// Knows", "R\"cl( //", "axpy.cl: the raw string has no closing )cl\""},
        {"// Knows", "#include \"b.h\" //",
         R"(axpy.cl:1: cannot find "b.h"; add its folder to include = [..] in the Spec)"},
    });
}

TEST_CASE("a signature that the preprocessor may change is left to the compiler") {
    for (const auto& edits : std::vector<Edits>{
             {{"uint n)", "uint n\n#if vpt > 4\n, int more\n#endif\n)"}},
             {{"// Knows", "#define REST dtype alpha, uint n //"},
              {"dtype alpha, uint n)", "REST)"}},
             {{"// Knows", "#define REST(t) t alpha, uint n //"},
              {"dtype alpha, uint n)", "REST(dtype))"}},
             {{"// Knows", "#define GLOBAL __global //"}, {"global dtype* y", "GLOBAL float* y"}},
             {{"// Knows", "#define NAME(a) a##py //"}, {"void axpy", "void NAME(ax)"}},
             {{"// Knows", "#ifndef vpt\n#define vpt 1\n#endif //"}},
         }) {
        CHECK(refusal([&] { static_cast<void>(axpy_spec(edits)); }) == "accepted");
    }
}

TEST_CASE("a Spec past a limit is refused") {
    std::string params;
    std::string doubling = "t0 = \"n\"\n";
    for (int count = 0; count < 63; ++count) params += fmt::format("p{} = [1]\n", count);
    for (int count = 0; count < 60; ++count)
        doubling += fmt::format("t{1} = \"t{0} + t{0}\"\n", count, count + 1);
    check_slips(
        {
            {"[params]\n", "[params]\n" + params,
             "axpy.toml:74: params has 65 entries; the limit is 64"},
            {"[1, 2, 4]", "\"range(10 ** 18)\"",
             "axpy.toml:11: the range has over 65536 values, which is the limit"},
            {"[let]\n", "[let]\n" + doubling,
             "axpy.toml:28: an expression may have 20000 parts, 500 deep, with its names written "
             "out; this one has more"},
            {"[let]", "#" + std::string(1 << 20, ' '),
             "axpy.toml is past a Spec's limits: 1 MiB of TOML, and 8 MiB in 256 files in all"},
        },
        "limit");

    auto files = axpy_files({{"// Knows", "#include \"0.h\" //"}});
    for (int count = 0; count < 40; ++count) {
        files.texts[fmt::format("{}.h", count)] =
            fmt::format("#include \"{0}.h\"\n#include \"{0}.h\"\n", count + 1);
    }
    files.texts["40.h"] = "//" + std::string(100'000, ' ');
    CHECK(refusal([&] { static_cast<void>(parse_spec(files)); }) ==
          "limit: 39.h:2: with its includes the source is over 16 MiB");
}

TEST_CASE("files saved with CRLF and a byte order mark are the same Spec") {
    const TestFolder folder;
    for (const auto& [name, text] : axpy_files().texts) {
        std::string saved = "\xEF\xBB\xBF";
        for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
        folder.write(name, saved);
    }
    const auto spec = load_spec(folder.path() / "axpy.toml");
    CHECK(spec.id == axpy_spec().id);
    CHECK(spec.hash == axpy_spec().hash);
    CHECK(sample_plan(spec).programs == sample_plan(axpy_spec()).programs);
    folder.write("axpy.cl", std::string("\xFF\xFEk\0e\0", 6));
    CHECK(refusal([&] { static_cast<void>(load_spec(folder.path() / "axpy.toml")); }) ==
          "bad_spec: axpy.toml:2: axpy.cl is not UTF-8 text; save it as UTF-8");
}

TEST_CASE(
    "includes are found beside their file and in the named folders, and travel with the Spec") {
    const TestFolder folder;
    const auto files = axpy_files({{"source =", "include = [\"../lib\"]\nsource ="},
                                   {"// Knows", "#include \"../shared/a.h\" //"}});
    for (const auto& [name, text] : files.texts) folder.write("k/" + name, text);
    folder.write("shared/a.h", "#include \"b.h\"\n#include <c.h>\n");
    folder.write("shared/b.h", "int from_b;");
    folder.write("lib/c.h", "int from_c;");
    const auto spec = load_spec(folder.path() / "k/axpy.toml");
    const auto source = sample_plan(spec).programs[0].source;
    CHECK(source.find("#line 1 \"../shared/b.h\"\nint from_b;") != std::string::npos);
    CHECK(source.find("int from_c;") != std::string::npos);
    CHECK(parse_spec(spec.files).id == spec.id);

    const std::set<std::string> absent;
    CHECK(refusal([&] { static_cast<void>(parse_spec(files, &absent)); }) ==
          "missing_file: axpy.toml needs the file ../shared/a.h");
}

TEST_CASE("each kind of argument and of comparison keeps its released code in the hash") {
    const std::string toml = R"toml(
name = "kinds"
source = "k.cl"
[problem]
n = 1000
[params]
tpb = [4, 8]
[scalars]
alpha = { type = "float", value = 0.5 }
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n", compare = "each" }
total = { role = "out", type = "int", size = 4, compare = "sum", clear = true }
keys = { role = "inout", type = "int", size = 4, compare = "sorted" }
[[launch]]
kernel = "k"
args = ["x", "y", "total", "keys", "alpha", "int2(n, 2)", "local(4 * tpb)"]
groups = ["ceil_div(n, tpb)"]
local = ["tpb"]
)toml";
    const std::string source =
        R"(kernel void k(global const float* x, global float* y, global int* total, global int* keys,
              float alpha, int2 n, local int* room) {
    if (get_global_id(0) < n.x) y[get_global_id(0)] = alpha * x[get_global_id(0)];
    if (get_global_id(0) == 0) total[0] = keys[0]++;
}
)";
    CHECK(parse_spec({.main = "k.toml", .texts = {{"k.toml", toml}, {"k.cl", source}}}).hash ==
          "763ea9851b643c1551cdec67cb6ef70a");
}

TEST_CASE("the hash survives edits that leave earlier Trials true, and no others") {
    const auto spec = axpy_spec();
    // Stored results are keyed by it, so no release may change it.
    CHECK(spec.hash == "d82a48e2a6de34930b849301c509109e");
    for (const auto& edit : Edits{{"[1, 2, 4]", "[8, 1, 2, 4]"},
                                  {"default = 128", "default = 32"},
                                  {"n = 1000", "n = 5"},
                                  {"\"double\"]", "\"double\", \"int\"]"},
                                  {"1024\"", "512\""},
                                  {"3 * n", "2 * n"},
                                  {"tpb * vpt", "(tpb*vpt)"},
                                  {"ceil_div(n, tile)", "ceil_div(n, tpb * vpt)"},
                                  {"source", "description = \"x\" # Note\nsource"}}) {
        const auto edited = axpy_spec({edit});
        CHECK_MESSAGE(edited.hash == spec.hash, edit.second);
        CHECK(edited.id != spec.id);
    }
    for (const auto& edit : Edits{{"+= alpha", "-= alpha"},
                                  {"tpb * vpt", "tpb"},
                                  {"0.5", "0.25"},
                                  {"vpt = [", "more = [1]\nvpt = ["},
                                  {"\"inout\"", "\"inout\", rtol = 1"},
                                  {"\"in\"", "\"in\", fill = \"zeros\""},
                                  {"groups", "global"},
                                  {"source", "options = \"-w\"\nsource"},
                                  {"source", "cache = \"cold\"\nsource"},
                                  {"source", "check = false\nsource"},
                                  {"128 }", "128, define = true }"},
                                  {"kernel =", "repeat = 2\nkernel ="}}) {
        CHECK_MESSAGE(axpy_spec({edit}).hash != spec.hash, edit.second);
    }
}

}  // namespace ktune
