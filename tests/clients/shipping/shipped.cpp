// shipped ask|run [path|memory BUNDLE]
//
// `ask` prints the Answer to each line of its input. `run` launches the kernel "ways" at the size
// that it reads, and prints the source, the param and the sum of the result.

#include <CL/opencl.hpp>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include "ktune_kernel.hpp"

namespace {

ktune::Client open_client(const std::vector<std::string>& words) {
    if (words.size() < 4) return {};
    if (words[2] == "path") return ktune::Client::from_bundle(words[3]);
    std::ifstream file(words[3], std::ios::binary);
    const std::string content(std::istreambuf_iterator<char>(file), {});
    return ktune::Client::from_bundle(content.data(), content.size());
}

void ask(const ktune::Client& client) {
    for (std::string line; std::getline(std::cin, line);) {
        const auto answer =
            ktune::Query(ktune_prepare_json(client.handle(), line.c_str(), nullptr)).get();
        std::cout << answer.json() << '\t' << answer.warning() << '\n';
    }
}

void run(const ktune::Client& client) {
    std::size_t n = 0;
    std::cin >> n;
    std::vector<int> values(n);
    std::iota(values.begin(), values.end(), 0);
    const auto queue = cl::CommandQueue::getDefault();
    const cl::Buffer x(queue, values.begin(), values.end(), true);
    const cl::Buffer y(CL_MEM_READ_WRITE, n * sizeof(int));
    ktune::Kernel ways(queue, "ways", {{"n", n}}, client);
    ways({{"x", x}, {"y", y}});
    cl::copy(queue, y, values.begin(), values.end());
    std::cout << ways.source() << ' ' << ways.config().at("way") << ' '
              << std::accumulate(values.begin(), values.end(), 0L) << '\n';
}

}  // namespace

int main(int count, char** given) try {
    const std::vector<std::string> words(given, given + count);
    (words.at(1) == "ask" ? ask : run)(open_client(words));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
