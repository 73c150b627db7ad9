#include <array>

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/base/error.hpp"
#include "tuner/expr/expr.hpp"

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace ktune;
    const std::array<Value, 4> values{256, -0.5, "float", INT64_MIN};
    const std::array slots{values.data(), &values[1], &values[2], &values[3]};
    const NameResolver resolve = [](const std::string& name) {
        const bool is_known = name.size() == 1 && name[0] >= 'a' && name[0] <= 'd';
        return is_known ? Expr::variable(name, name[0] - 'a') : resolve_type_name(name, {"a", "b"});
    };
    try {
        const auto expr = parse_expr({data, size}, resolve);
        const bool holds = expr.holds(slots);
        const auto whole = expr.integer(slots);
        const auto value = expr.evaluate(slots);
        fuzz_require(holds == value.truth());
        fuzz_require(!value.is_integer() || whole == value.integer());
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
