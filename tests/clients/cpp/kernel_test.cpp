#include <CL/cl.h>
#include <doctest/doctest.h>

#include "ktune_kernel.hpp"
#include "tests/clients/c/fixtures.hpp"

namespace ktune {
namespace {

template <class Object>
using Owned = std::shared_ptr<std::remove_pointer_t<Object>>;

/// What an application has of its own.
struct Application {
    explicit Application(cl_command_queue_properties properties = 0) {
        context.reset(
            clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr),
            clReleaseContext);
        REQUIRE(clGetContextInfo(context.get(), CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device,
                                 nullptr) == CL_SUCCESS);
        queue.reset(clCreateCommandQueue(context.get(), device, properties, nullptr),
                    clReleaseCommandQueue);
    }

    [[nodiscard]] Owned<cl_mem> buffer(std::vector<float> values) const {
        return {clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float),
                               values.data(), nullptr),
                clReleaseMemObject};
    }

    [[nodiscard]] std::vector<float> read(const Owned<cl_mem>& buffer, std::size_t count) const {
        std::vector<float> values(count);
        clFinish(queue.get());
        clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, count * sizeof(float),
                            values.data(), 0, nullptr, nullptr);
        return values;
    }

    Owned<cl_context> context;
    cl_device_id device = nullptr;
    Owned<cl_command_queue> queue;
};

/// Writes its `mark` param, so that the output shows which Config ran. With mark=3 it does not
/// build.
std::string write_marker_spec(const TestFolder& folder, const std::string& comment = "") {
    folder.write("marker.cl", comment + R"(
#if mark == 3
#error no
#endif
kernel void marker(global float* y, float2 shift, ulong seed) {
    y[get_global_id(0)] = mark + shift.x * shift.y + (seed >> 62);
})");
    return folder.write("marker.toml", R"(name = "marker"
source = "marker.cl"
[problem]
n = 4
[params]
mark = [1, 2, 3]
[scalars]
shift = { type = "float2", value = [0, 0] }
seed = { type = "ulong", value = 0 }
[buffers]
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "marker"
args = ["y", "shift", "seed"]
global = ["n"]
)");
}

void pin_mark(const TestHome& home, int mark) {
    home.call("pin", {{"kernel", "marker"}, {"config", {{"mark", mark}}}});
}

}  // namespace

TEST_CASE("with no daemon, a Kernel runs a built-in's default Config and checks its arguments") {
    const ClientHome home;
    const Application app;
    Kernel axpy(app.queue.get(), "axpy", {{"n", 3}});
    CHECK(axpy.source() == "default");
    CHECK(axpy.size_bytes("y") == 12);
    const auto x = app.buffer({1, 2, 3});
    const auto y = app.buffer({10, 20, 30});

    CHECK_THROWS_WITH(axpy({{"x", x}}),
                      "buffer \"y\" is not set, but the Problem needs 12 bytes (3 x float)");
    CHECK_THROWS_WITH(axpy({{"y", app.buffer({1})}}),
                      "buffer \"y\" has 4 bytes, but the Problem needs 12 bytes (3 x float)");
    CHECK_THROWS_WITH(axpy({{"alpah", 1}}), "unknown argument \"alpah\"; did you mean \"alpha\"?");
    CHECK_THROWS_WITH(axpy({{"y", 1}}), "\"y\" takes a buffer, not a number");
    CHECK_THROWS_WITH(axpy({{"alpha", x}}), "scalar \"alpha\": it takes a number, not a buffer");
    CHECK_THROWS_WITH(axpy({{"y", Application().buffer({1, 2, 3})}}),
                      "buffer \"y\" is of another context than the queue");
    CHECK_THROWS_WITH(Kernel(app.queue, "axpx"),
                      "\"axpx\" is neither a built-in nor a .toml file; did you mean \"axpy\"?");
    CHECK_THROWS_AS(axpy.refresh({{"n", 0}}), std::runtime_error);

    axpy({{"y", y.get()}, {"alpha", 2}});
    CHECK(app.read(y, 3) == std::vector<float>{12, 24, 36});
    axpy.refresh({{"n", 2}});
    axpy();
    CHECK(app.read(y, 3) == std::vector<float>{14, 28, 36});
}

TEST_CASE("a Kernel registers its Spec, and changes its Config only on refresh") {
    ClientHome home;
    home.start();
    const Application app;
    const auto y = app.buffer({0, 0, 0, 0});
    Kernel marker(app.queue, write_marker_spec(home.folder));
    const auto output = [&](Kernel& kernel) {
        kernel({{"y", y}});
        return app.read(y, 4)[3];
    };
    CHECK(marker.error().empty());
    marker.set({"shift", {2.5, 4}});
    CHECK(output(marker) == 11);

    pin_mark(home, 2);
    CHECK(output(marker) == 11);
    CHECK(marker.refresh());
    CHECK_FALSE(marker.refresh());
    CHECK(marker.source() == "pinned");
    CHECK(marker.config().at("mark") == "2");
    CHECK(output(marker) == 12);
    marker.set({"seed", UINT64_MAX});
    CHECK(output(marker) == 15);

    SUBCASE("the snapshot serves it once the daemon has gone") {
        home.stop();
        Kernel later(app.queue, write_marker_spec(home.folder));
        CHECK(output(later) == 2);
    }
    SUBCASE("an edited kernel does not get the Config of the earlier one") {
        Kernel edited(app.queue, write_marker_spec(home.folder, "#define EDITED"));
        CHECK(output(edited) == 1);
        CHECK_FALSE(marker.refresh());
    }
    SUBCASE("a Config that does not build gives way to the default") {
        pin_mark(home, 3);
        CHECK(marker.refresh());
        CHECK(marker.error().starts_with("the pinned Config cannot be used: "));
        CHECK(output(marker) == 14);
    }
    SUBCASE("so does one that the Spec does not allow") {
        auto snapshot = file_content(home.home.snapshot());
        snapshot.replace(snapshot.find("\"mark\":2"), 8, "\"mark\":9");
        const ScopedVariables frozen(
            Environment{{"KTUNE_SNAPSHOT", home.folder.write("edited.jsonl", snapshot)}});
        Kernel later(app.queue, write_marker_spec(home.folder));
        CHECK(later.error().starts_with("the pinned Config cannot be used: "));
        CHECK(output(later) == 1);
    }
}

TEST_CASE("on an out-of-order queue, launches that share scratch buffers keep their order") {
    const ClientHome home;
    const Application app(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    constexpr std::size_t n = 200003;
    Kernel reduce(app.queue, "reduce", {{"n", n}});
    const auto first = app.buffer({0});
    const auto second = app.buffer({0});
    const Owned<cl_event> gate(clCreateUserEvent(app.context.get(), nullptr), clReleaseEvent);

    cl_event done = nullptr;
    reduce({{"x", app.buffer(std::vector<float>(n, 1))}, {"result", first}}, {gate.get()});
    reduce({{"x", app.buffer(std::vector<float>(n, 2))}, {"result", second}}, {}, &done);
    const Owned<cl_event> owned(done, clReleaseEvent);
    cl_int state = CL_COMPLETE;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    CHECK(state != CL_COMPLETE);
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    CHECK(clWaitForEvents(1, &done) == CL_SUCCESS);
    CHECK(app.read(first, 1)[0] == n);
    CHECK(app.read(second, 1)[0] == 2 * n);
}

TEST_CASE("a Kernel takes images, structs and raw bytes, and refuses what does not suit them") {
    const ClientHome home;
    const TestFolder folder;
    const Application app;
    folder.write("k.cl", R"(
typedef struct { char sign; float gain; } Settings;
kernel void k(global float* y, read_only image1d_t src, sampler_t edge, Settings with, int raw,
              global int* none) {
    const int i = get_global_id(0);
    y[i] = with.sign * with.gain * read_imagef(src, edge, i).x + raw + (none == 0);
})");
    Kernel kernel(app.queue.get(), folder.write("k.toml", R"(name = "k"
source = "k.cl"
structs = { settings = ["char sign", "float gain"] }
samplers = { edge = {} }
[scalars]
with = { type = "settings", value = { sign = 1, gain = 2 } }
raw = { bytes = "64000000" }
[buffers]
src = { role = "in", image = [2], channels = "r", type = "float" }
y = { role = "out", type = "float", size = 3, clear = true }
[[launch]]
kernel = "k"
args = ["y", "src", "edge", "with", "raw", "null"]
global = [2]
offset = [1]
)"));
    const auto image = [&](std::vector<float> pixels) {
        const cl_image_format format{CL_R, CL_FLOAT};
        cl_image_desc shape{};
        shape.image_type = CL_MEM_OBJECT_IMAGE1D;
        shape.image_width = pixels.size();
        return Owned<cl_mem>(clCreateImage(app.context.get(), CL_MEM_COPY_HOST_PTR, &format, &shape,
                                           pixels.data(), nullptr),
                             clReleaseMemObject);
    };
    const auto y = app.buffer({9, 9, 9});
    CHECK_THROWS_WITH(kernel({{"y", y}}),
                      "image \"src\" is not set, but the Problem needs 2 r float");
    CHECK_THROWS_WITH(kernel({{"src", y}}), "\"src\" takes an image, not a buffer");
    CHECK_THROWS_WITH(kernel({{"y", image({1})}}), "\"y\" takes a buffer, not an image");
    CHECK_THROWS_WITH(kernel({{"src", image({1})}}),
                      "image \"src\" is 1 r float, but the Problem needs 2 r float");
    kernel({{"src", image({5, 7})}});
    CHECK(app.read(y, 3) == std::vector<float>{0, 115, 115});

    struct Settings {
        char sign;
        float gain;
    };
    const cl_int raw = 30;
    kernel({{"with", Settings{-1, 3}}, {"raw", &raw, sizeof raw}});
    CHECK(app.read(y, 3) == std::vector<float>{0, 10, 10});
    CHECK_THROWS_WITH(kernel({{"raw", Settings{}}}), "scalar \"raw\": it takes 4 bytes, not 8");
    CHECK_THROWS_WITH(kernel({{"with", 1}}),
                      "scalar \"with\": it takes 8 bytes, as a struct or by their address");
}

}  // namespace ktune
