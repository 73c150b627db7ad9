#include "tuner/spec/spec.hpp"

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/spec/explain/notes.hpp"
#include "tuner/spec/explain/outline.hpp"
#include "tuner/spec/explain/own_build.hpp"
#include "tuner/spec/fixture.hpp"

/// An input is a TOML file and its source `k.cl`, with an `@` between them.
int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace ktune;
    const std::string text(data, size);
    const auto middle = text.find('@');
    const Device device{.type = "gpu",
                        .max_work_group_size = 256,
                        .max_work_item_sizes = {256, 256, 64},
                        .local_mem_size = 1024,
                        .max_alloc_size = 1 << 20};
    try {
        const auto spec = parse_spec({"k.toml",
                                      {{"k.toml", text.substr(0, middle)},
                                       {"k.cl", text.substr(middle + 1)},
                                       {"k.py", ""}}});
        static_cast<void>(spec_notes(spec));
        static_cast<void>(outline_arguments(spec));
        const auto problem = canonical_problem(spec, {});
        const auto domain = make_domain(spec, problem, device);
        const auto config = default_config(domain);
        fuzz_require(!objection(domain, config));
        static_cast<void>(make_plan(spec, problem, device, config));
        static_cast<void>(own_build(spec, problem, device, config));
        static_cast<void>(make_checks(spec, problem, device, config));
        for (const auto& fill : make_fixture(spec, problem, device, config, {}).fills) {
            std::vector<std::byte> content(128);
            if (fill) fill(content);
        }
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
