// app.cpp
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <iostream>
#include <ktune_kernel.hpp>

int main() {
    const int n = 30000;
    std::vector<float> points(n, 0.5F);
    std::vector<float> coefficients(64, 1.0F);
    const auto queue = cl::CommandQueue::getDefault();
    const cl::Buffer x(queue, points.begin(), points.end(), true);
    const cl::Buffer c(queue, coefficients.begin(), coefficients.end(), true);
    const cl::Buffer y(CL_MEM_WRITE_ONLY, n * sizeof(float));

    ktune::Kernel poly(queue, "poly", {{"n", n}}, ktune::Client::from_bundle("poly.ktune"));
    poly({{"x", x}, {"c", c}, {"y", y}});

    float last = 0;
    queue.enqueueReadBuffer(y, CL_TRUE, (n - 1) * sizeof last, sizeof last, &last);
    std::cout << last << ' ' << poly.source() << " vpt=" << poly.config().at("vpt") << '\n';
}
