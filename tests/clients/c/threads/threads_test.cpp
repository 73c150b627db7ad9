#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "tests/clients/c/fixtures.hpp"

namespace ktune {

TEST_CASE("threads share a client and a query while Answers change and the daemon restarts") {
    ClientHome home;
    home.start();
    pin_reduce(home, 4096, 32);
    const Client client;
    const auto shared = client.prepare("reduce", {{"n", 4096}});

    std::atomic<int> wrong = 0;
    std::vector<std::atomic<int>> newest(16);
    std::vector<std::jthread> threads;
    threads.reserve(newest.size());
    for (auto& seen : newest) {
        threads.emplace_back([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                const int fresh = tpb_of(client.prepare("reduce", {{"n", 4096}}));
                for (int i = 0; i < 100; ++i) seen = tpb_of(shared);
                for (const int tpb : {fresh, seen.load()}) wrong += tpb != 32 && tpb != 64;
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        });
    }
    for (int round = 0; round < 6; ++round) {
        const int tpb = round % 2 == 0 ? 64 : 32;
        pin_reduce(home, 4096, tpb);
        CHECK(tpb_of(shared) == tpb);
        for (const auto& seen : newest) wait_until("a thread sees it", [&] { return seen == tpb; });
        if (round == 2) {
            home.stop();
            home.start();
        }
    }
    threads.clear();
    CHECK(wrong == 0);
}

}  // namespace ktune
